"""Which words a model knows at a given `vocab_size`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.cut import Scores


@dataclass(frozen=True, eq=False)
class VocabularyOrder:
    """The word types from best to worst."""

    places: NDArray[np.int64]
    """Each row's place in the order."""
    full_size: int
    is_pruned: bool
    """Whether some words are gone at any size."""

    @classmethod
    def by(cls, scores: Scores, is_cut: NDArray[np.bool_] | None = None) -> "VocabularyOrder":
        """Ties go to the earlier row, which is the commoner word.

        A score of -inf marks a row that is no word, such as padding. `is_cut` marks pruned words.
        """
        is_word = ~np.isneginf(scores)
        is_kept = is_word if is_cut is None else is_word & ~is_cut
        places = np.lexsort((-scores, ~is_kept)).argsort()
        return cls(places, int(is_kept.sum()), bool((is_kept != is_word).any()))

    def effective_size(self, size: int | None) -> int | None:
        """How many words `size` leaves, or None if it leaves all that training knew."""
        left = self.full_size if size is None else min(size, self.full_size)
        return left if self.is_pruned or left < self.full_size else None

    def knows(self, rows: NDArray[np.int64], size: int | NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether each row is among the best `size`. A larger size than there is means all."""
        return self.places[rows] < np.minimum(size, self.full_size)
