"""The cut: the only code that decides which words survive."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.choosing import best_places
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.threshold import Threshold
from allennlp_budget.core.units import UnitNumbers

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
    scores: Packed,
    budget: Budget,
    units: UnitNumbers | None = None,
    rule: CutRule = PER_TEXT,
    caps: NDArray[np.int64] | None = None,
) -> Packed:
    """The places in `scores` of each text's best words, in text order.

    Ties go to the earlier word, and NaN is the worst score. A smaller budget's words are
    therefore always among a larger one's.

    With `units`, a unit is as good as its best word. The best units are kept whole while they
    fit, and the next one gives its best words to fill the budget.

    `caps` is a further `max_words` for each text.
    """
    counts = budget.counts(scores.lengths)
    if caps is not None:
        counts = np.minimum(counts, caps)
    if rule.threshold is not None:
        counts = np.minimum(counts, rule.threshold.counts(scores))
    whole_caps = None
    if rule.whole_units:
        whole_caps = np.minimum(scores.lengths if caps is None else caps, budget.cap)
    values = np.ascontiguousarray(scores.values, np.float32)
    return Packed(*best_places(values, scores.lengths, counts, units, whole_caps))
