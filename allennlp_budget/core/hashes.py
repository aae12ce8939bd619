"""64-bit hashes of words, which let a whole batch be looked up without making a string of each.

A word's hash is Σ point_i · BASE^(i + 1) modulo 2^64, over the code points of its normal form.
Words with equal hashes are taken to be equal. Nothing stores hashes, so the function may change.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15  # Odd, so that it has an inverse.
_CACHED_POWERS = 2**17


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def hash_ranges(
    points: NDArray[np.uint32], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> Hashes:
    """The hash of `points[start:end]` for each range, from one running sum over all the points."""
    size = len(points) + 1
    powers, inverses = _usual_powers() if size <= _CACHED_POWERS else _powers(size)
    sums = np.zeros(size, np.uint64)
    np.cumsum(points * powers[: size - 1], out=sums[1:])
    hashes: Hashes = (sums.take(ends) - sums.take(starts)) * inverses.take(starts)
    return hashes


def hash_forms(forms: Sequence[str]) -> Hashes:
    borders = np.cumsum([0, *map(len, forms)])
    return hash_ranges(code_points("".join(forms)), borders[:-1], borders[1:])


def _powers(size: int) -> tuple[Hashes, Hashes]:
    """BASE^(i + 1), which stirs even a word's first letter into the top bits; and BASE^-i."""
    inverses = np.full(size, pow(_BASE, -1, 2**64), np.uint64)
    inverses[0] = 1
    return np.full(size, _BASE, np.uint64).cumprod(), inverses.cumprod()


@cache
def _usual_powers() -> tuple[Hashes, Hashes]:
    return _powers(_CACHED_POWERS)
