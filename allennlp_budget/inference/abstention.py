"""How sure an answer must be, for no more than a given share of the answers to be wrong.

Levels are tested in a fixed sequence, from sure to unsure, and the first that fails ends it. So the
last that passed is certified with no correction (Angelopoulos et al., 2021). Each test is exact.
"""

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil, log, log1p

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.repeats import CERTIFYING_SHARE, Failures, failures_to_bound
from allennlp_budget.schema.frontier_format import HIGHEST_LEVEL, LOWEST_LEVEL, StoredTally
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.settings import MaxError
from allennlp_budget.schema.tasks.class_task import Claims

RISK = 0.05
"""The most that the chance of a broken promise may be."""
_LEVELS = np.arange(HIGHEST_LEVEL, LOWEST_LEVEL - 1, -1)
_PERCENTS = [*(tenths / 10 for tenths in range(1, 100)), *range(10, 101)]
_MOST_ANSWERS = 10**5
_MOST_GROWTH = 30  # Nobody labels so many times the texts that certify now.
MORE_ROWS = "give labelled rows as --valid, to `train` or to `export`"

Levels = NDArray[np.int64]


def levels_of(claims: Claims) -> Levels:
    return np.asarray(np.floor(10 * claims.log_odds).clip(LOWEST_LEVEL, HIGHEST_LEVEL), np.int64)


def place_of(name: str, labels: Sequence[str], setting: str) -> int:
    if (label := known_spelling(name, labels)) not in labels:
        raise InputError(f"{setting} names {shown(name)}, which is not among {shown(labels)}")
    return labels.index(label)


def rounded_up(rows: float) -> int:
    """Keep two digits."""
    step: int = 10 ** max(0, len(str(ceil(rows))) - 2)
    return ceil(rows / step) * step


def least_levels(
    tally: StoredTally, max_error: MaxError, labels: Sequence[str], texts: int, risk: float
) -> Levels:
    """For each label. The bounds of several labels share the risk, and so hold together."""
    stored = tally.counts, tally.copy_counts, tally.seen_counts, tally.expected_counts
    tables = [np.array(each, np.int64).reshape(-1, 4) for each in stored]
    found = np.full(len(labels), LOWEST_LEVEL)
    if isinstance(max_error, float):
        answers = _Answers(tables, texts, risk, tally.clustering)
        found[:] = answers.least_level(max_error, "")
        return found
    for name, percent in sorted(max_error):
        place = place_of(name, labels, "max_error")
        of_label = [each[each[:, 0] == place] for each in tables]
        own = _Answers(of_label, texts, risk / len(max_error))
        found[place] = max(found[place], own.least_level(percent, f" for {shown(labels[place])}"))
    return found


class _Answers:
    """Each array has an entry for each of `_LEVELS`: about the answers at or above that one."""

    def __init__(
        self, tables: Sequence[Levels], texts: int, risk: float, clustering: float = 1
    ) -> None:
        """The tables count the certifying texts, the copies, the seen rows and the choosers."""
        self._texts, self._risk, self._clustering = texts, risk, clustering
        certifying, copies, seen, choosing = map(_totals, tables)
        self._given = certifying.rows
        self._wrong = np.ceil(failures_to_bound(certifying, copies, seen) - 1e-9).astype(int)
        self._expected = choosing.rows
        # A few texts' mistakes are noisy, and the model's own doubts are biased.
        doubts = np.diff(self._expected, prepend=0) / (1 + np.exp(_LEVELS / 10))
        self._expected_wrong = (choosing.failed + doubts.cumsum()) / 2
        # A common text that is often wrong spoils its level, so the test must start above that.
        seen_rate = seen.failed / np.maximum(1, choosing.rows / (1 - CERTIFYING_SHARE) + seen.rows)
        self._expected_wrong += seen_rate * choosing.rows

    def least_level(self, percent: float, whose: str) -> int:
        place = first = self._first(percent)
        while place < len(_LEVELS) and self._passes(place, percent):
            place += 1
        if place == first:
            raise InputError(
                f"max_error {percent:g}{whose} cannot be certified: {self._what_can(percent)}. "
                f"{self._what_would(percent)}"
            )
        # Of the levels that give the same answers here, the highest keeps out most strange texts.
        highest = max(first, int(self._given.searchsorted(self._given[place - 1])))
        return LOWEST_LEVEL if percent >= 100 else int(_LEVELS[highest])

    def _first(self, percent: float) -> int:
        """Where the test should have most power. Above there are too few answers to show much."""
        room = percent / 100 * self._expected - self._expected_wrong
        power = np.where(self._expected > 0, room / np.sqrt(self._expected + 1e-9), -np.inf)
        return len(_LEVELS) - 1 if not self._expected[-1] else int(power.argmax())

    def _passes(self, place: int, percent: float) -> bool:
        return self._rules_out(self._wrong[place], self._given[place], percent)

    def _rules_out(self, wrong: float, given: int, percent: float) -> bool:
        size = self._clustering
        return rules_out(ceil(wrong / size), int(given / size), percent, self._risk)

    def _what_can(self, percent: float) -> str:
        if not self._texts:
            return "no validation texts were left to certify anything"
        least = next(e for e in _PERCENTS if e > percent and self._passes(self._first(e), e))
        return f"the lowest error that the model can promise is {least:g}%"

    def _what_would(self, percent: float) -> str:
        """If more texts fared as these did. Without any, if the model made no mistake."""
        first = self._first(percent)
        given, wrong = self._given[first], self._wrong[first]

        def is_enough(answers: int) -> bool:
            return self._rules_out(answers * wrong / max(1, given), answers, percent)

        answers = bisect_left(range(_MOST_ANSWERS), True, key=is_enough)
        rows = rounded_up(answers * max(1, self._texts) / max(1, given) / CERTIFYING_SHARE)
        if wrong and (answers == _MOST_ANSWERS or rows > _MOST_GROWTH * self._texts):
            return (
                f"The model is too weak for that: {wrong / given:.1%} of its {given:,} surest "
                "answers were wrong. It needs more training texts or cleaner labels, rather than "
                "more validation rows"
            )
        about = "about" if given and answers < _MOST_ANSWERS else "at least"
        return f"More rows would help: it takes {about} {rows:,} validation rows; {MORE_ROWS}"


def _totals(counts: Levels) -> Failures:
    places = HIGHEST_LEVEL - counts[:, 1]
    given, wrong = (np.bincount(places, each, len(_LEVELS)).cumsum() for each in counts.T[2:])
    return Failures(wrong.astype(int), given.astype(int))


def rules_out(wrong: int, given: int, percent: float, risk: float) -> bool:
    """Whether, with more than `percent` wrong, so few mistakes have a chance of at most `risk`."""
    if percent >= 100:
        return True
    share, counts = percent / 100, np.arange(wrong)
    if wrong >= share * given:
        return False
    steps = np.log((given - counts) / (counts + 1)) + log(share) - log1p(-share)
    terms = given * log1p(-share) + np.append(0, steps.cumsum())
    return bool(np.logaddexp.reduce(terms) <= log(risk))
