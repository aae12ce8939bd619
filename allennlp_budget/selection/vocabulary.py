"""Which words a model knows at a given `vocab_size`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.selection.budget import checked_count
from allennlp_budget.selection.cut import Scores


class VocabularyOrder:
    """The word types from best to worst. Ties go to the earlier row, which is the commoner word.

    A score of -inf marks a row that is no word, such as padding. `is_cut` marks words that are
    gone at any size.
    """

    def __init__(self, scores: Scores, is_cut: NDArray[np.bool_] | None = None) -> None:
        is_word = ~np.isneginf(scores)
        is_kept = is_word if is_cut is None else is_word & ~is_cut
        self.full_size = int(is_kept.sum())
        self._words = int(is_word.sum())
        self._places = np.lexsort((-scores, ~is_kept)).argsort()

    def effective_size(self, size: int | None) -> int | None:
        """How many words `size` leaves, or None if it leaves them all."""
        left = self.full_size if size is None else min(size, self.full_size)
        return None if left == self._words else left

    def knows(self, rows: NDArray[np.int64], size: int | NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether each row is among the best `size`. A larger size than there is means all."""
        return self._places[rows] < np.minimum(size, self.full_size)


def checked_size(value: object) -> int:
    return min(checked_count(value, "vocab_size"), np.iinfo(np.int64).max)


def checked_sizes(values: object) -> list[int]:
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise InputError(
            f"vocabulary sizes must be a list such as [100, 1000], not {shown(values)}"
        )
    return sorted(checked_size(value) for value in values)
