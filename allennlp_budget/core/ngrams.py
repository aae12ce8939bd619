"""The linear stage's model: a weight for each n-gram that a text holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.lookup import MAX_ORDER, ROW_BITS, NgramIndex
from allennlp_budget.core.packed import Packed
from allennlp_budget.schema.tasks.task import Logits

MAX_ROWS: int = 2**ROW_BITS


class NgramModel:
    """Sums the weights of a text's n-grams, over the root of their number.

    `weights` is (n-grams, labels). With two labels it has only the second one's column.
    """

    def __init__(
        self, keys: NDArray[np.int64], weights: NDArray[np.floating], bias: NDArray[np.float32]
    ) -> None:
        if bias.ndim != 1 or not len(bias) or weights.shape != (len(keys), len(bias)):
            raise ValueError("the linear stage's weights do not fit its n-grams and labels")
        self.keys, self._index = keys, NgramIndex(keys)
        self.weights, self.bias = (np.ascontiguousarray(a, np.float32) for a in (weights, bias))

    def logits(self, texts: Packed) -> Logits:
        logits: Logits = self._index.logits(texts.values, texts.lengths, self.weights, self.bias)
        return logits

    def renumbered(self, new_rows: NDArray[np.int64]) -> "NgramModel":
        """For another numbering of the words. An n-gram goes if one of its words gets -1."""
        keys = np.zeros_like(self.keys)
        for shift in range(0, MAX_ORDER * ROW_BITS, ROW_BITS):
            keys |= new_rows[self.keys >> shift & MAX_ROWS - 1] << shift
        return NgramModel(keys[keys >= 0], self.weights[keys >= 0], self.bias)

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramModel, (self.keys, self.weights, self.bias)
