from functools import cached_property
from typing import Any

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.tables.folding import folded
from allennlp_budget.core.tables.in_numpy import NumpyKernel
from allennlp_budget.core.tables.kernel import Kernel, paths
from allennlp_budget.core.tables.weights import TableWeights
from allennlp_budget.schema.tasks.task import Logits


class TableNetwork:
    """A word network that looks its first layer up. It is plain data, and needs only NumPy."""

    def __init__(self, weights: TableWeights, unknown_row: int) -> None:
        self.weights = weights
        self._unknown_row = unknown_row

    @cached_property
    def kernel(self) -> Any:
        """The fastest that this machine has. Its tables are built when it is first asked for."""
        tables = folded(self.weights, self._unknown_row)
        return Kernel(tables, paths()[0]) if paths() else NumpyKernel(tables)

    @property
    def cost_of_a_word(self) -> float:
        """Beside 1 for a network that multiplies each word's vector by a matrix."""
        return 0.15 if any(layer.kind == "lstm" for layer in self.weights.layers) else 0.025

    def __call__(self, fragments: Fragments) -> Logits:
        logits: Logits = self.kernel.logits(fragments.word_ids.values, fragments.word_ids.lengths)
        return logits

    def use_threads(self, count: int) -> int:
        return count
