"""The one look-up that every word of a text costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

WordIds = NDArray[np.int64]


@dataclass(frozen=True)
class Lexicon:
    """Maps a word to its row, which is the same in a ranking and in the embedding."""

    rows: Mapping[str, int]
    unknown_row: int

    def look_up(self, forms: Sequence[str]) -> WordIds:
        rows = map(self.rows.get, forms, repeat(self.unknown_row))
        return np.fromiter(rows, np.int64, len(forms))
