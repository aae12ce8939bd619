"""Where to give a label, so that at least a given share of the texts that have it get it.

A lower threshold can only catch more. So the highest one that passes an exact binomial test is
certified with no correction, as an order statistic's tolerance bound is (Wilks, 1941).
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.abstention import MORE_ROWS, Levels, place_of, rounded_up, rules_out
from allennlp_budget.inference.repeats import CERTIFYING_SHARE, Failures, failures_to_bound
from allennlp_budget.schema.frontier_format import (
    HIGHEST_LEVEL,
    LOWEST_CATCH_LEVEL,
    StoredCatches,
    StoredTally,
    Truths,
)
from allennlp_budget.schema.settings import ByLabel
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Logits

MOST_RIVALS = 8
ANY_RIVAL = -1
"""It stands for more likelier labels than are worth listing."""
_FIRST = np.float32(1e4)  # A logit that gains so much is ahead of all the others.


def catch_levels(log_odds: NDArray[np.float64]) -> Levels:
    return np.asarray(np.floor(10 * log_odds).clip(LOWEST_CATCH_LEVEL, HIGHEST_LEVEL), np.int64)


@dataclass(frozen=True)
class Catching:
    """Gives each of some labels from a level on, and wherever the model would give it anyway.

    Where a text has one label only, it is the likeliest of these labels that may be given.
    """

    task: ClassTask
    places: NDArray[np.int64]
    least_levels: Levels

    def favoured(self, logits: Logits) -> Logits:
        """Give logits whose usual answers are those with the caught labels."""
        is_caught = catch_levels(self.task.log_odds(logits, self.places)) >= self.least_levels
        if self.task.is_exclusive:
            is_caught &= logits[:, self.places].argmax(1)[:, None] == np.arange(len(self.places))
        favoured = logits.copy()
        favoured[:, self.places] += _FIRST * is_caught
        return favoured


def catching_for(tally: StoredTally, min_recall: ByLabel, task: ClassTask, risk: float) -> Catching:
    """The bounds of several labels share the risk, and so hold together."""
    if tally.catches is None:
        raise InputError(f"min_recall needs counts that this model lacks; {MORE_ROWS}")
    percents: dict[int, float] = {}
    for name, percent in sorted(min_recall):
        place = place_of(name, task.names, "min_recall")
        percents[place] = max(percent, percents.get(place, 0))
    places = sorted(percents)
    levels = [
        _Misses(tally.catches, place, places, risk / len(places)).least_level(
            percents[place], task.names[place]
        )
        for place in places
    ]
    return Catching(task, np.array(places), np.array(levels))


class _Misses:
    """How many of a label's texts would be missed, at each level from the lowest up."""

    def __init__(
        self, catches: StoredCatches, place: int, named: Sequence[int], risk: float
    ) -> None:
        self._risk = risk
        rivals = {*named, ANY_RIVAL} if len(named) > 1 else set()
        roles = catches.certifying, catches.copies, catches.seen
        certifying, copies, seen = (_misses(truths, place, rivals) for truths in roles)
        self._texts = int(certifying.rows)
        self._missed = np.ceil(failures_to_bound(certifying, copies, seen) - 1e-9).astype(int)

    def least_level(self, percent: float, label: str) -> int:
        """The test is exact, so at the full risk a promise would fail all but that often.

        Half of it is kept in reserve where the texts allow, which costs few false alarms.
        """
        for risk in self._risk / 2, self._risk:
            places = range(len(self._missed))
            failure = bisect_left(
                places, True, key=partial(self._fails, percent=percent, risk=risk)
            )
            if failure:
                return LOWEST_CATCH_LEVEL + failure - 1
        asked = f"min_recall {percent:g} for {shown(label)}"
        raise InputError(f"{asked} cannot be certified: {self._why(percent)}")

    def _fails(self, place: int, percent: float, risk: float) -> bool:
        return not rules_out(int(self._missed[place]), self._texts, 100 - percent, risk)

    def _why(self, percent: float) -> str:
        lower = range(ceil(percent) - 1, 0, -1)
        most = next((each for each in lower if not self._fails(0, each, self._risk)), 0)
        can = f"the most that it can promise is {most}%" if most else "it can promise none"
        if percent >= 100:
            return f"no sample can show that nothing is missed, and {can}"
        if self._missed[0] >= max(1, self._texts * (1 - percent / 100)):
            return f"the other labels of min_recall take too many of its texts, so {can}"
        needed = log(self._risk) / log(percent / 100) / CERTIFYING_SHARE
        return (
            f"{self._texts:,} of the texts that certify have that label, so {can}. More rows would "
            f"help: at least {rounded_up(max(needed, self._texts / CERTIFYING_SHARE + 1)):,} "
            f"validation rows need that label; {MORE_ROWS}"
        )


def _misses(truths: Truths, place: int, rivals: set[int]) -> Failures:
    """A text is missed above its own level, and at every level if a rival is likelier."""
    counts = np.zeros(HIGHEST_LEVEL - LOWEST_CATCH_LEVEL + 2)
    for label, level, likelier, count in truths:
        if label == place:
            is_taken = not rivals.isdisjoint(likelier)
            counts[0 if is_taken else 1 + level - LOWEST_CATCH_LEVEL] += count
    return Failures(counts.cumsum()[:-1], counts.sum())
