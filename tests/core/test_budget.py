import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.budget import Budget
from allennlp_budget.errors import InputError
from allennlp_budget.schema.checks import checked_fractions


@pytest.mark.parametrize(
    ("fraction", "total", "count"),
    [
        (0.55, 100, 55),
        (0.07, 100, 7),
        (0.2, 11, 3),
        (0.1 + 0.2, 10, 3),
        (5 / 6, 6, 5),
        (0.5000001, 10, 6),
        (1e-300, 5, 1),
        (0.2, 0, 0),
        (1, 100_000, 2000),
        (np.float64(0.55), 100, 55),
    ],
)
def test_count(fraction, total, count):
    assert Budget(fraction).count(total) == count


@given(st.integers(1, 10_000), st.integers(0, 2000))
def test_count_is_the_exact_ceiling_of_a_decimal(parts, total):
    assert Budget(parts / 10_000).count(total) == (parts * total + 9_999) // 10_000


@pytest.mark.parametrize(
    ("value", "named"),
    [(0, "0"), (-1, "-1"), (1.5, "1.5"), (math.nan, "NaN"), ("abc", '"abc"'), (True, "true")],
)
def test_a_bad_budget_is_named(value, named):
    with pytest.raises(InputError) as error:
        Budget(value)
    assert str(error.value) == f"budget must be a number above 0 and at most 1, not {named}"


@pytest.mark.parametrize("value", [0, -3, 2.5, "9", True, math.inf, math.nan])
def test_a_bad_cap_is_refused(value):
    with pytest.raises(InputError, match="max_words must be a whole number of at least 1, not"):
        Budget(max_words=value)


def test_a_list_of_budgets_is_sorted_and_checked():
    assert checked_fractions([1, 0.2, 0.2]) == [0.2, 1.0]
    for bad in [], 0.2, "0.2", [0.2, 2]:
        with pytest.raises(InputError, match="budget"):
            checked_fractions(bad)


def test_a_numpy_float_means_the_number_that_it_shows():
    assert [Budget(kind(0.2)).count(10) for kind in (np.float16, np.float32, np.float64)] == [2] * 3
