"""How many words of a text may be read."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.choosing import shares
from allennlp_budget.schema.checks import checked_count, checked_fraction

DEFAULT_MAX_WORDS = 2000
DEFAULT_BUDGETS = tuple(tenths / 10 for tenths in range(1, 11))


@dataclass(frozen=True)
class Budget:
    """A fraction of a text's words, and a cap on their number."""

    fraction: float = 1.0
    max_words: int = DEFAULT_MAX_WORDS

    def __post_init__(self) -> None:
        object.__setattr__(self, "fraction", checked_fraction(self.fraction))
        object.__setattr__(self, "max_words", checked_count(self.max_words, "max_words"))

    def count(self, words_total: int) -> int:
        """⌈fraction · words_total⌉, up to the cap."""
        numerator, denominator = _ratio(self.fraction)
        return min(self.max_words, -(-words_total * numerator // denominator))

    def counts(self, totals: NDArray[np.int64]) -> NDArray[np.int64]:
        numerator, denominator = _ratio(self.fraction)
        if denominator >= 2**31:  # The products might not fit.
            return np.array(list(map(self.count, totals.tolist())), np.int64)
        counts: NDArray[np.int64] = shares(totals, numerator, denominator, self.cap)
        return counts

    @property
    def cap(self) -> int:
        """`max_words`, as a number that NumPy can hold."""
        return min(self.max_words, 2**62)


@lru_cache(maxsize=1024)
def _ratio(fraction: float) -> tuple[int, int]:
    """The ratio that the user meant. In floating point, 0.55 * 100 is just above 55."""
    written = Fraction(repr(fraction))
    simple = written.limit_denominator(10**6)  # For computed budgets: 5 / 6, or 0.1 + 0.2.
    return (simple if abs(simple - written) * 10**15 < written else written).as_integer_ratio()
