"""Int8, where it pays."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.activations import even_out, fix_scales
from allennlp_budget.export.check import probes
from allennlp_budget.export.networks import graph_of
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.export.tracing import traced_graph
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.sharing import without_shared
from allennlp_budget.quiet import silenced
from allennlp_budget.schema.export_format import ENCODER_GRAPH, GRAPH, UNPADDED_GRAPH
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

FLOAT, INT8_TABLE, INT8 = "float", "int8-table", "int8"
MAX_COST = 0.2
"""In points of accuracy, or for a regression in percent of the MSE."""

_TABLES = ["Gather", "EmbedLayerNormalization"]
_TRANSFORMER_OPERATORS = {FLOAT: [], INT8_TABLE: _TABLES, INT8: [*_TABLES, "MatMul", "Attention"]}
_BUDGETS = 0.2, 1.0


Graphs = Callable[[str], Files]
"""Gives a model's graphs in a precision."""


def graphs_of(model: BudgetedModel, kept: Pruned, valid: Sequence[Record] = ()) -> Graphs:
    if isinstance(model, PieceModel):
        traced = traced_graph(model)
        return lambda precision: {GRAPH: _transformer_graph(traced, kept.source, valid, precision)}
    assert isinstance(model, WordModel)
    return partial(_word_graphs, model, kept)


def encoder_graph(
    encoder: FrozenEncoder, source: Engine, valid: Sequence[Record], precision: str
) -> Files:
    reading = replace(source, dials=replace(source.dials, pieces=encoder.pieces, vocab_size=None))
    return {ENCODER_GRAPH: _transformer_graph(traced_graph(encoder), reading, valid, precision)}


def best_precision(
    graphs: Graphs, kept: Pruned, valid: Sequence[Record], say: Callable[[str], None]
) -> str:
    """The smallest that costs too little to matter. No clock has a say, so a rerun agrees."""
    task, reference = kept.source.task, _metric(kept.engine(graphs(FLOAT)), valid)
    for precision in INT8, INT8_TABLE:
        cost = task.lost(_metric(kept.engine(graphs(precision)), valid), reference)
        verdict = "taken" if cost < MAX_COST - 1e-9 else "not taken"
        say(f"Precision {precision}: costs {cost:.2f}{task.loss_unit}; {verdict}")
        if verdict == "taken":
            return precision
    return FLOAT


def _word_graphs(model: WordModel, kept: Pruned, precision: str) -> Files:
    padded, unpadded = (
        _quantized(
            graph_of(model, kept.rows, precision != FLOAT, is_padded),
            ["LSTM", "MatMul"] if precision == INT8 else [],
        )
        for is_padded in (True, False)
    )
    tensors = onnx.load_from_string(unpadded).graph.initializer
    weights = [each.raw_data for each in tensors if len(each.dims) > 1]
    return {GRAPH: padded, UNPADDED_GRAPH: without_shared(unpadded, weights, padded)}


def _transformer_graph(
    traced: onnx.ModelProto, source: Engine, valid: Sequence[Record], precision: str
) -> bytes:
    operators, pieces = _TRANSFORMER_OPERATORS[precision], source.dials.pieces
    if precision != INT8:
        return _quantized(traced, operators)
    assert pieces
    # Other texts than the export's check reads, so that it can see a range that is too narrow.
    batch = source.read(probes(source, valid[::-1], seed=1))
    examples = [
        each
        for _, each in pieces.batches(batch.cut(source.dials.fragmenter(budget=1)).encodings, 1, 0)
    ]
    graph = copy.deepcopy(traced)
    even_out(graph, examples)
    graph = onnx.load_from_string(_quantized(graph, operators))
    fix_scales(graph, examples)
    return bytes(graph.SerializeToString())


def _quantized(graph: onnx.ModelProto, operators: list[str]) -> bytes:
    if not operators:
        return bytes(graph.SerializeToString())
    with TemporaryDirectory() as folder, silenced():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, source)
        # Seven bits, since on AVX2 the sum of two products of eight can overflow.
        quantize_dynamic(
            source,
            target,
            operators,
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            # The fused kernels hide their outputs' types from the quantiser.
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        return target.read_bytes()


def _metric(engine: Engine, valid: Sequence[Record]) -> float:
    evaluator = Evaluator(engine, valid)
    return float(np.mean([evaluator.at(Settings(each)).measures for each in _BUDGETS]))
