"""What the kernel reads: one table, the passes over a text's rows, and the last layer."""

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

# paths.h has the same numbers.
CONVOLUTION, BAG, GATED, LSTM = range(4)
CHANNELS: Final = 64
"""Of every pass but an LSTM's."""
BLOCK: Final = 16
"""A product gives this many outputs at a time."""
MOST_FEATURES: Final = 4096
MOST_UNITS: Final = 512
WIDEST_FILTER: Final = 256
"""So many 8-bit numbers can be added in 16 bits."""
LARGEST_FEATURE: Final = 4096


class Pass(NamedTuple):
    """One walk over a text's rows, which reads some of their columns."""

    kind: int
    column: int
    """Its first."""
    place: int
    """Of its first feature, or for a bag of its first logit."""
    size: int
    """A filter's width, a bag's number of logits, or an LSTM's of units."""
    option: int
    """A filter's margin of unknown words, or 1 if a recurrence reads backwards."""
    numbers: int
    """Where its scales and biases start."""
    weights: int
    """Where an LSTM's recurrent weights start."""

    @property
    def sizes(self) -> tuple[int, int, int, int]:
        """How many columns, features, numbers and weights it has."""
        units = self.size
        return {
            CONVOLUTION: (self.size * CHANNELS, CHANNELS, 2 * CHANNELS, 0),
            BAG: (CHANNELS, 0, CHANNELS, 0),
            GATED: (2 * CHANNELS, 3 * CHANNELS, 0, 0),
            LSTM: (4 * units, 2 * units, 12 * units, 4 * units * units),
        }[self.kind]


@dataclass(frozen=True)
class Tables:
    """A network that is ready to run. Whatever its values, the kernel stays within its arrays."""

    table: NDArray[np.int8]
    """Shape: (rows, columns)."""
    blank_row: int
    """The unknown word's."""
    passes: list[Pass]
    numbers: NDArray[np.float32]
    """The last layer's scales and biases, and then those of the passes."""
    weights: NDArray[np.int16]
    """The last layer's, and then the LSTMs'. Shape of each: (blocks, inputs / 2, BLOCK, 2)."""
    outputs: int

    @property
    def features(self) -> int:
        return sum(each.sizes[1] for each in self.passes)

    def __post_init__(self) -> None:
        kinds = self.table.dtype, self.numbers.dtype, self.weights.dtype
        if kinds != tuple(map(np.dtype, ["int8", "float32", "int16"])) or self.table.ndim != 2:
            raise ValueError("the network's tables have the wrong types")
        if not np.isfinite(self.numbers).all():
            raise ValueError("the network has a weight that is not finite")
        if not (self._passes_fit() and 0 <= self.blank_row < len(self.table)):
            raise ValueError("the network's tables do not fit its layers")

    def _passes_fit(self) -> bool:
        """Each pass must start where the last one ended, and together they must fill the arrays."""
        if self.outputs < 1 or not all(map(self._is_allowed, self.passes)):
            return False
        ends = 0, 0, 2 * self.outputs, padded(self.outputs, BLOCK) * self.features
        for each in self.passes:
            place = ends[1] if each.kind == BAG else each.place
            if (each.column, place, each.numbers, each.weights) != ends:
                return False
            ends = tuple(np.add(ends, each.sizes).tolist())
        arrays = self.table.shape[1], self.features, self.numbers.size, self.weights.size
        return ends == arrays and self.features <= MOST_FEATURES

    def _is_allowed(self, one: Pass) -> bool:
        if one.kind == CONVOLUTION:
            return 1 <= one.size <= WIDEST_FILTER and one.size // 2 <= one.option <= WIDEST_FILTER
        if one.kind == BAG:
            return 1 <= one.size <= CHANNELS and 0 <= one.place <= self.outputs - one.size
        if one.kind == LSTM:
            return 1 <= one.size <= MOST_UNITS and one.size % BLOCK == 0
        return one.kind == GATED


def padded(count: int, multiple: int) -> int:
    """Round a count up to a multiple."""
    return -(-count // multiple) * multiple
