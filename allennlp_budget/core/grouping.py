"""Grouping fragments by length, so that little time goes on padding."""

import numpy as np
from numpy.typing import NDArray

# Past this many padded words, a batch's activations no longer fit the processor's cache.
_MAX_PADDED_WORDS = 4096
# What one more call of the network costs, counted in words: a fixed part, and a part for each
# step of the recurrence.
_CALL_COST = 100
_STEP_COST = 1


def group_by_length(
    lengths: NDArray[np.integer],
    most_words: int = _MAX_PADDED_WORDS,
    step_cost: int = _STEP_COST,
    call_cost: int = _CALL_COST,
) -> list[NDArray[np.int64]]:
    """Split the indices of `lengths` into batches, longest first.

    A batch closes once its padding would cost more than starting another does.
    """
    order = (-lengths).argsort(kind="stable")
    falling, batches, first = lengths[order], [], 0
    while first < len(order):
        width = int(falling[first])
        fitting = falling[first : first + max(1, most_words // max(1, width))]
        size = (width - fitting).cumsum().searchsorted(call_cost + step_cost * width, "right")
        batches.append(order[first : first + size])
        first += int(size)
    return batches


def group_for_loop(lengths: NDArray[np.integer]) -> list[NDArray[np.int64]]:
    """For a recurrence that loops in Python: a step costs far more than a word, so few batches."""
    return group_by_length(lengths, most_words=2**16, step_cost=100)
