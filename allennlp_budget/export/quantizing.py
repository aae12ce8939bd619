"""A word model's graphs in int8, where that pays."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.converted import FLOAT, INT8, INT8_TABLE, Say
from allennlp_budget.export.graph import Graph
from allennlp_budget.export.networks import graph_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.sharing import without_shared
from allennlp_budget.schema.export_format import GRAPH, UNPADDED_GRAPH
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

MAX_COST = 0.2
"""In points of accuracy, or for a regression in percent of the MSE."""

_BUDGETS = 0.2, 1.0


def best_precision(model_at: Callable[[str], Engine], valid: Sequence[Record], say: Say) -> str:
    """Give the smallest that costs too little to matter. No clock has a say, so a rerun agrees."""
    exact = model_at(FLOAT)
    task = exact.task
    reference = _metric(exact, valid)
    for precision in INT8, INT8_TABLE:
        cost = task.lost(_metric(model_at(precision), valid), reference)
        verdict = "taken" if cost < MAX_COST - 1e-9 else "not taken"
        say(f"Precision {precision}: costs {cost:.2f}{task.loss_unit}; {verdict}")
        if verdict == "taken":
            return precision
    return FLOAT


def word_graphs(model: WordModel, rows: WordIds, precision: str) -> Files:
    """Give the graph for padded batches, and the other without the weights that they share."""

    def graph(is_padded: bool) -> onnx.ModelProto:
        empty = Graph(is_padded, int8_table=precision != FLOAT, int8_layers=precision == INT8)
        return graph_of(model, rows, empty)

    padded = graph(is_padded=True).SerializeToString()
    unpadded = graph(is_padded=False)
    weights = [each.raw_data for each in unpadded.graph.initializer if len(each.dims) > 1]
    rest = without_shared(unpadded.SerializeToString(), weights, padded)
    return {GRAPH: padded, UNPADDED_GRAPH: rest}


def _metric(engine: Engine, valid: Sequence[Record]) -> float:
    evaluator = Evaluator(engine, valid)
    return float(np.mean([evaluator.at(Settings(each)).measures for each in _BUDGETS]))
