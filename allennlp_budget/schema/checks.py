"""Numbers that a user gives: fractions and counts."""

from collections.abc import Sequence
from numbers import Integral, Real

from allennlp_budget.errors import InputError, shown


def checked_fraction(value: object, name: str = "budget") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value <= 1:
        raise InputError(f"{name} must be a number above 0 and at most 1, not {shown(value)}")
    return float(str(value) if hasattr(value, "dtype") else value)  # NumPy's float32(0.2) is 0.2.


def checked_fractions(values: object) -> list[float]:
    """The budgets in `values`, in rising order and without repeats."""
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise InputError(f"budgets must be a list such as [0.2, 1.0], not {shown(values)}")
    return sorted({checked_fraction(value) for value in values})


def checked_percent(value: object, name: str, allows_zero: bool = True) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 0 <= value <= 100 or not (value or allows_zero):  # type: ignore[operator]
        span = "from 0 to 100" if allows_zero else "above 0 and at most 100"
        raise InputError(f"{name} must be a number {span}, not {shown(value)}")
    return float(str(value) if hasattr(value, "dtype") else value)  # type: ignore[arg-type]


def checked_count(value: object, name: str) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or value <= 0:
        raise InputError(f"{name} must be a whole number of at least 1, not {shown(value)}")
    return int(value)


def checked_size(value: object) -> int:
    """A `vocab_size`, as a number that NumPy can hold."""
    return min(checked_count(value, "vocab_size"), 2**63 - 1)


def checked_sizes(values: object) -> list[int]:
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise InputError(
            f"vocabulary sizes must be a list such as [100, 1000], not {shown(values)}"
        )
    return sorted(checked_size(value) for value in values)
