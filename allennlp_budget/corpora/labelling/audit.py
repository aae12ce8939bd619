"""A bound on how many of a model's guesses are wrong, which holds at any moment of an audit.

The guesses are fixed first. Each audited text is then drawn from those that are left, with a chance
in proportion to its number of rows times a *rate* of at least 1. Against each possible total of
wrong rows, a bet is made that the draw finds fewer than that total implies. For the true total the
bets are fair, so by Ville's inequality their capital reaches 20 with a chance of at most 5%.

That holds whatever rates and stakes are chosen from earlier answers, whichever other texts are
called in between, and whenever the audit stops. It is the weighted sampling without replacement of
Shekhar et al. (2023), "Risk-limiting financial audits via weighted sampling without replacement".
"""

from bisect import bisect_left
from math import log

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.inference.abstention import RISK

Values = NDArray[np.float64]

ENOUGH_EVIDENCE = -log(RISK)
"""The logarithm of the capital that rules a total out."""


class Audit:
    """The bets so far. All counts are of rows, of which a text with copies has several."""

    def __init__(self) -> None:
        self.found = 0
        """The wrong rows that calls have found, and so put right."""
        # Against a total, a draw multiplies the capital by base + slope * (total - found_before).
        self._bases = np.zeros(0)
        self._slopes = np.zeros(0)
        self._found_before = np.zeros(0)

    @property
    def draws(self) -> int:
        return len(self._bases)

    def add_calls(self, wrong_rows: Values) -> None:
        """Count the answers for texts that were not drawn at random. They carry no bet."""
        self.found += int(wrong_rows.sum())

    def add_draws(
        self, rows: Values, rates: Values, is_wrong: Values, total_rate: float, stake: float
    ) -> None:
        """Bet on texts in the order in which they were drawn.

        `total_rate` is the sum of rows times rates over all the texts that the first was drawn
        from. `stake` is below 1: the share of the capital that a wrong text of rate 1 loses.
        """
        wrong_rows = rows * is_wrong
        rates_left = total_rate - (np.cumsum(rows * rates) - rows * rates)
        found_before = self.found + np.cumsum(wrong_rows) - wrong_rows
        self._bases = np.append(self._bases, 1 - stake * is_wrong / rates)
        self._slopes = np.append(self._slopes, stake / rates_left)
        self._found_before = np.append(self._found_before, found_before)
        self.found += int(wrong_rows.sum())

    def evidence(self, wrong_left: float) -> Values:
        """Give the log of the capital against so many being left: at first, and after each draw."""
        factors = self._bases + self._slopes * (self.found + wrong_left - self._found_before)
        return np.append(0, np.log(factors).cumsum())

    def most_wrong(self, rows_left: int) -> int:
        """Give the bound on the wrong rows among those that have not been called."""

        def is_ruled_out(count: int) -> bool:
            return bool(self.evidence(count).max() >= ENOUGH_EVIDENCE)

        return bisect_left(range(1, rows_left + 1), True, key=is_ruled_out)


def drawn(weights: Values, count: int, generator: np.random.Generator) -> NDArray[np.int64]:
    """Give places in turn, each drawn from the rest with a chance in proportion to its weight."""
    arrivals = generator.exponential(size=len(weights)) / weights
    first = arrivals.argpartition(count - 1)[:count]
    return np.asarray(first[arrivals[first].argsort()])
