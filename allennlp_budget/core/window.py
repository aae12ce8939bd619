"""How many words of an example fit a transformer's window."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]

# Pieces grow about evenly with words. Where they do not, halving bounds the search.
_ESTIMATES = 5


def most_that_fit(
    words: Counts, pieces: Counts, window: int, pieces_at: Callable[[Counts, Counts], Counts]
) -> Counts:
    """For examples whose `words` make too many `pieces`: the most that do not, and at least one.

    `pieces_at(examples, words)` counts the pieces of some of them, cut to so many words.
    """
    low, low_pieces = np.zeros_like(words), np.zeros_like(words)
    high, high_pieces, step = words.copy(), pieces.copy(), 0
    while len(rows := ((high - low > 1) & (low_pieces < window)).nonzero()[0]):
        share = (window - low_pieces) / (high_pieces - low_pieces) if step < _ESTIMATES else 0.5
        guess = (low + (high - low) * share).astype(np.int64).clip(low + 1, high - 1)[rows]
        found = pieces_at(rows, guess)
        fits = found <= window
        low[rows[fits]], low_pieces[rows[fits]] = guess[fits], found[fits]
        high[rows[~fits]], high_pieces[rows[~fits]] = guess[~fits], found[~fits]
        step += 1
    return np.maximum(low, 1)
