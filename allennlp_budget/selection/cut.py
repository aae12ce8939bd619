"""The cut: the only code that decides which words survive."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.selection.budget import Budget
from allennlp_budget.selection.threshold import Threshold
from allennlp_budget.text.units import UnitNumbers
from allennlp_budget.text.words import Offsets

Scores = NDArray[np.float32]
Positions = NDArray[np.int64]


@dataclass(frozen=True)
class CutRule:
    threshold: Threshold | None = None
    """If given, a text keeps no more words than pass it."""
    whole_units: bool = False
    """The paper's rule: keep every unit that has a chosen word, though that exceeds the budget."""


PER_TEXT = CutRule()


def cut(
    scores: Scores, budget: Budget, units: UnitNumbers | None = None, rule: CutRule = PER_TEXT
) -> Positions:
    """The positions of the best words, in text order.

    Ties go to the earlier word, and NaN is the worst score. A smaller budget's words are
    therefore always among a larger one's.

    With `units`, a unit is as good as its best word. The best units are kept whole while they
    fit, and the next one gives its best words to fill the budget.
    """
    count = budget.count(len(scores))
    if rule.threshold is not None:
        count = min(count, rule.threshold.count(scores))
    if count == len(scores):
        return np.arange(count)
    order = (-scores).argsort(kind="stable")
    if units is not None:
        _, best_places, unit_of = np.unique(units[order], return_index=True, return_inverse=True)
        places = best_places[unit_of]
        order = order[places.argsort(kind="stable")]
        if rule.whole_units:
            count = min(int((places < count).sum()), budget.max_words)
    kept = order[:count]
    kept.sort()
    return kept


def spans(words: Offsets, kept: Positions) -> list[list[int]]:
    """A `[start, end)` pair of offsets for each run of consecutive words in `kept`."""
    is_edge = np.ones(len(kept) + 1, dtype=bool)
    is_edge[1:-1] = kept[1:] - kept[:-1] > 1
    firsts, lasts = kept[is_edge[:-1]], kept[is_edge[1:]]
    pairs: list[list[int]] = np.array([words.starts[firsts], words.ends[lasts]]).T.tolist()
    return pairs
