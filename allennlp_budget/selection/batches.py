"""Grouping fragments by length, so that little time goes on padding."""

from collections.abc import Sequence

# Past this many padded words, a batch's activations no longer fit the processor's cache.
_MAX_PADDED_WORDS = 4096
# What one more call of the network costs, counted in words: a fixed part, and a part for each
# step of the recurrence.
_CALL_COST = 100
_STEP_COST = 1


def group_by_length(lengths: Sequence[int]) -> list[list[int]]:
    """Split the indices of `lengths` into batches, longest first.

    A batch closes once its padding would cost more than starting another does.
    """
    batches: list[list[int]] = []
    width = padding = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        padding += width - lengths[index]
        if (
            not batches
            or padding > _CALL_COST + _STEP_COST * width
            or width * (len(batches[-1]) + 1) > _MAX_PADDED_WORDS
        ):
            batches.append([])
            width, padding = lengths[index], 0
        batches[-1].append(index)
    return batches
