"""Many texts' values end to end in one array, so that a batch needs no loop in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Packed:
    def __init__(self, values: NDArray[Any], lengths: NDArray[np.int64]) -> None:
        self.values = values
        self.lengths = lengths

    @property
    def ends(self) -> NDArray[np.int64]:
        return self.lengths.cumsum()

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.ends - self.lengths

    @classmethod
    def of(cls, texts: Sequence[NDArray[Any]]) -> "Packed":
        values = np.concatenate(texts) if len(texts) else np.zeros(0, np.int64)
        return cls(values, np.fromiter(map(len, texts), np.int64, len(texts)))

    def __len__(self) -> int:
        return len(self.lengths)

    def split(self) -> list[NDArray[Any]]:
        borders = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.values[start:end] for start, end in borders]

    def places_of(self, rows: NDArray[np.int64]) -> "Packed":
        """Where in `values` the words of these texts are."""
        lengths = self.lengths[rows]
        shifts = self.ends[rows] - lengths.cumsum()
        return Packed(np.arange(lengths.sum()) + shifts.repeat(lengths), lengths)

    def at(self, places: "Packed") -> "Packed":
        return Packed(self.values.take(places.values, axis=0), places.lengths)

    def take(self, rows: NDArray[np.int64]) -> "Packed":
        """Give these texts, in this order."""
        return self.at(self.places_of(rows))

    def count(self, holds: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each text, of how many of its words something holds."""
        places = holds.nonzero()[0]
        return np.diff(places.searchsorted(self.ends), prepend=0)
