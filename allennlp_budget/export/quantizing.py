"""Int8, where it pays."""

import copy
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.activations import even_out, fix_scales
from allennlp_budget.export.check import probe_lines
from allennlp_budget.export.networks import graph_of
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.export.tracing import traced_graph
from allennlp_budget.inference.engine import Engine
from allennlp_budget.quiet import silenced
from allennlp_budget.schema.records import Record

FLOAT, INT8_TABLE, INT8 = "float", "int8-table", "int8"
MAX_COST = 0.2
"""In points of accuracy, or for a regression in percent of the MSE."""

_TABLES = ["Gather", "EmbedLayerNormalization"]
_TRANSFORMER_OPERATORS = {FLOAT: [], INT8_TABLE: _TABLES, INT8: [*_TABLES, "MatMul", "Attention"]}
_BUDGETS = 0.2, 1.0
_TIMED_TEXTS = 256
_ROUNDS = 5
_LEAST_GAIN = 1.03


Graphs = Callable[[str], bytes]
"""Gives a model's graph in a precision."""


def graphs_of(model: BudgetedModel, kept: Pruned, valid: Sequence[Record] = ()) -> Graphs:
    if isinstance(model, PieceModel):
        return partial(_transformer_graph, traced_graph(model), kept.source, valid)
    assert isinstance(model, WordModel)
    return lambda precision: _quantized(
        graph_of(model, kept.rows, int8_table=precision != FLOAT),
        ["LSTM", "MatMul"] if precision == INT8 else [],
    )


def best_precision(
    graphs: Graphs, kept: Pruned, valid: Sequence[Record], say: Callable[[str], None]
) -> str:
    """Int8 kernels must be faster on this machine. An int8 table need only be accurate."""
    engines = {each: kept.engine(graphs(each)) for each in (FLOAT, INT8, INT8_TABLE)}
    errors = _errors(engines[FLOAT], valid)
    for precision in INT8, INT8_TABLE:
        found = f"Precision {precision}:"
        if precision == INT8:
            gain = _gain(engines[INT8], engines[FLOAT], valid[:_TIMED_TEXTS])
            found += f" {gain:.2f} times as fast as float;"
            if gain < _LEAST_GAIN:
                say(f"{found} not taken")
                continue
        cost = 100 * (_errors(engines[precision], valid) - errors)
        is_regression = kept.source.answers.is_regression
        cost /= max(errors, 1e-30) if is_regression else 1
        unit, is_taken = "% of the MSE" if is_regression else " points", cost < MAX_COST - 1e-9
        say(f"{found} costs {cost:.2f}{unit}; {'taken' if is_taken else 'not taken'}")
        if is_taken:
            return precision
    return FLOAT


def _transformer_graph(
    traced: onnx.ModelProto, source: Engine, valid: Sequence[Record], precision: str
) -> bytes:
    operators, pieces = _TRANSFORMER_OPERATORS[precision], source.dials.pieces
    if precision != INT8:
        return _quantized(traced, operators)
    assert pieces
    # Other texts than the export's check reads, so that it can see a range that is too narrow.
    batch = source.read(probe_lines(source, valid[::-1], seed=1))
    examples = [
        each for _, each in pieces.batches(batch.cut(source.dials.reading(1)).encodings, 1, 0)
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


def _errors(engine: Engine, valid: Sequence[Record]) -> float:
    trial = Evaluator(engine, valid)
    return float(sum(trial.at(budget=each).errors.mean() for each in _BUDGETS)) / len(_BUDGETS)


def _gain(engine: Engine, other: Engine, lines: Sequence[Record]) -> float:
    fragments = engine.read(lines).cut(engine.dials.reading(_BUDGETS[0]))
    best = [float("inf")] * 2
    for _ in range(_ROUNDS):
        for place, each in enumerate([engine, other]):
            start = time.perf_counter()
            each.network(fragments)
            best[place] = min(best[place], time.perf_counter() - start)
    return best[1] / best[0]
