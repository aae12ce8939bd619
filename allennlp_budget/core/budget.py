"""How many words of a text may be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown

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
        return np.minimum(self.cap, -(-totals * numerator // denominator))

    @property
    def cap(self) -> int:
        """`max_words`, as a number that NumPy can hold."""
        return min(self.max_words, 2**62)


def checked_fraction(value: object, name: str = "budget") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value <= 1:
        raise InputError(f"{name} must be a number above 0 and at most 1, not {shown(value)}")
    return float(str(value) if isinstance(value, np.floating) else value)  # float32(0.2) is 0.2.


def checked_fractions(values: object) -> list[float]:
    """The budgets in `values`, in rising order and without repeats."""
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise InputError(f"budgets must be a list such as [0.2, 1.0], not {shown(values)}")
    return sorted({checked_fraction(value) for value in values})


def checked_count(value: object, name: str) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or value <= 0:
        raise InputError(f"{name} must be a whole number of at least 1, not {shown(value)}")
    return int(value)


@lru_cache(maxsize=1024)
def _ratio(fraction: float) -> tuple[int, int]:
    """The ratio that the user meant. In floating point, 0.55 * 100 is just above 55."""
    written = Fraction(repr(fraction))
    simple = written.limit_denominator(10**6)  # For computed budgets: 5 / 6, or 0.1 + 0.2.
    return (simple if abs(simple - written) * 10**15 < written else written).as_integer_ratio()
