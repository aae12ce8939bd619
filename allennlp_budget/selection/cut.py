"""The cut: the only code that decides which words survive."""

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.selection.budget import Budget
from allennlp_budget.text.words import Offsets

Scores = NDArray[np.float32]
Positions = NDArray[np.int64]


def cut(scores: Scores, budget: Budget) -> Positions:
    """The positions of the best words, in text order.

    Ties go to the earlier word, and NaN is the worst score. A smaller budget's words are
    therefore always among a larger one's.
    """
    count = budget.count(len(scores))
    if count == len(scores):
        return np.arange(count)
    kept = (-scores).argsort(kind="stable")[:count]
    kept.sort()
    return kept


def spans(words: Offsets, kept: Positions) -> list[list[int]]:
    """A `[start, end)` pair of offsets for each run of consecutive words in `kept`."""
    is_edge = np.ones(len(kept) + 1, dtype=bool)
    is_edge[1:-1] = kept[1:] - kept[:-1] > 1
    firsts, lasts = kept[is_edge[:-1]], kept[is_edge[1:]]
    pairs: list[list[int]] = np.array([words.starts[firsts], words.ends[lasts]]).T.tolist()
    return pairs
