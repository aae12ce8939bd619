"""How copies and seen texts count: against a promise, and never for it.

A bound takes its sample from the certifying texts, each of them once. But traffic repeats itself,
and the texts that it repeats may fare worse than the others.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CERTIFYING_SHARE = 2 / 3
"""Of the new validation texts. The others make every choice."""


class Failures(NamedTuple):
    """How many of some rows went wrong. Each field is a number, or an array of them."""

    failed: Any
    rows: Any


def failures_to_bound(texts: Failures, copies: Failures, seen: Failures) -> NDArray[np.float64]:
    """Give the number of failures that a bound must take the certifying `texts` to have.

    It is the number that they have, or more if the rate among all the rows is higher. A seen row
    that did not fail says nothing of new traffic, so it is taken to fail as often as new rows do.
    """
    # The copies and the seen rows are those of all the validation texts, and not of two thirds.
    new_rows = np.maximum(texts.rows + CERTIFYING_SHARE * copies.rows, 1e-9)
    by_row = (texts.failed + CERTIFYING_SHARE * copies.failed) / new_rows
    rate = np.maximum(texts.failed / np.maximum(texts.rows, 1), by_row)
    seen_rate = CERTIFYING_SHARE * seen.failed / (new_rows + CERTIFYING_SHARE * seen.rows)
    return np.asarray((rate + seen_rate * (1 - rate)) * texts.rows)
