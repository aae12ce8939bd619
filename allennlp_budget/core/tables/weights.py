"""A word network as it is stored: 8-bit word vectors, and the layers that `folding` folds in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]

KINDS = "convolution", "bag", "gated", "lstm"
GATE_LIMIT = 31 / 32
"""The most that a gated recurrence keeps of its state, which therefore stays below 32."""
_CHUNK = 512


@dataclass(frozen=True)
class Layer:
    """One way to read a text's vectors. `weights` is (parts, channels, dim).

    | kind | its parts | its features, each for every channel |
    | --- | --- | --- |
    | convolution | a filter's positions | the largest response, after a ReLU |
    | bag | one, whose channels are the outputs | none: it adds to the logits |
    | gated | keep and add | the largest state, the mean, and the last |
    | lstm | input, forget, candidate and output | the largest state, and the mean |
    """

    kind: str
    weights: Floats
    bias: Floats
    """Shape: (parts, channels). A convolution's parts are added up, and a bag has none."""
    option: int = 0
    """A filter's margin of zero vectors, or 1 if a recurrence reads backwards."""
    recurrent: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """An LSTM's. Shape: (4, channels, channels)."""
    steps: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """What 1 in the table stands for, as `bias` is shaped. They stay as words are removed."""

    @property
    def feature_count(self) -> int:
        pools = {"convolution": 1, "bag": 0, "gated": 3, "lstm": 2}[self.kind]
        return pools * int(self.weights.shape[1])


@dataclass(frozen=True)
class TableWeights:
    """A word's vector is its row of `vectors` times its entry in `vector_steps`."""

    vectors: NDArray[np.int8]
    vector_steps: Floats
    layers: Sequence[Layer]
    output_weights: Floats
    """Shape: (outputs, the layers' features in turn)."""
    output_bias: Floats

    @classmethod
    def rounded(
        cls, vectors: Floats, layers: Sequence[Layer], output_weights: Floats, output_bias: Floats
    ) -> "TableWeights":
        """Give a float network with its weights rounded as they are stored."""
        steps = _halved(steps_for(np.abs(vectors).max(1), 127))
        rows = np.rint(vectors / np.maximum(steps, 1e-30)[:, None]).clip(-127, 127).astype(np.int8)
        made = cls(rows, steps, (), _halved(output_weights), output_bias)
        layers = [
            replace(each, weights=_halved(each.weights), recurrent=_halved(each.recurrent))
            for each in layers
        ]
        return replace(made, layers=[replace(e, steps=made._steps_of(e)) for e in layers])

    def of_rows(self, rows: NDArray[np.int64]) -> "TableWeights":
        """Give the network that knows only these words, and answers for them as this one does."""
        return replace(self, vectors=self.vectors[rows], vector_steps=self.vector_steps[rows])

    def products(self, weights: Floats) -> Iterator[tuple[slice, Floats]]:
        """Multiply every vector by (columns, dim), a chunk of rows at a time.

        The weights are rounded to whole numbers that are small enough for every sum to be exact in
        a float32. The order of the additions, which differs between processors, then has no effect.
        """
        largest = min(2**24 // (128 * self.vectors.shape[1]), 2047)
        steps = steps_for(np.abs(weights).max(1), largest)
        whole = np.ascontiguousarray(np.rint(weights / steps[:, None]).T)
        for start in range(0, len(self.vectors), _CHUNK):
            rows = slice(start, start + _CHUNK)
            products = self.vectors[rows].astype(np.float32) @ whole
            products *= self.vector_steps[rows, None]
            products *= steps
            yield rows, products

    def _steps_of(self, layer: Layer) -> Floats:
        if layer.kind == "gated":  # A tanh bounds its rows.
            return layer.steps
        chunks = self.products(layer.weights.reshape(-1, layer.weights.shape[2]))
        largest = np.max([np.abs(each).max(0) for _, each in chunks], 0).reshape(layer.bias.shape)
        if layer.kind == "convolution":  # Its positions are added up as whole numbers.
            largest[:] = largest.max(0)
        return steps_for(largest, 127)

    def arrays(self) -> Arrays:
        """Give all of it, as a file can hold it."""
        arrays: Arrays = {name: getattr(self, name) for name in _NAMES}
        for number, layer in enumerate(self.layers):
            arrays |= {f"{name}_{number}": np.asarray(each) for name, each in vars(layer).items()}
        return {
            name: each.astype(np.float16) if name.startswith(_HALVED) else each
            for name, each in arrays.items()
        }

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "TableWeights":
        """Give what `arrays` gave, or raise `ValueError`."""

        def read(name: str) -> Any:
            array = arrays[name]
            if not array.ndim:
                return array.item()
            return array.astype(np.float32) if array.dtype.kind == "f" else array

        layers = [
            Layer(**{each.name: read(f"{each.name}_{number}") for each in fields(Layer)})
            for number in range(sum(name.startswith("kind_") for name in arrays))
        ]
        made = cls(layers=layers, **{name: read(name) for name in _NAMES})
        made._check()
        return made

    def _check(self) -> None:
        rows, dim = self.vectors.shape
        fits = self.vectors.dtype == np.int8 and self.vector_steps.shape == (rows,)
        for layer in self.layers:
            parts, channels, width = layer.weights.shape
            wanted = {"convolution": parts, "bag": 1, "gated": 2, "lstm": 4}.get(layer.kind)
            fits &= (parts, width) == (wanted, dim) and layer.bias.shape == (parts, channels)
            fits &= layer.kind == "gated" or layer.steps.shape == layer.bias.shape
            fits &= layer.kind != "lstm" or layer.recurrent.shape == (4, channels, channels)
            fits &= layer.kind != "bag" or channels == len(self.output_bias)
        features = sum(each.feature_count for each in self.layers) if fits else 0
        if not fits or self.output_weights.shape != (*self.output_bias.shape, features):
            raise ValueError("the network's layers do not fit each other")
        if not all(np.isfinite(e).all() for e in self.arrays().values() if e.dtype.kind == "f"):
            raise ValueError("the network has a weight that is not finite")


_NAMES = "vectors", "vector_steps", "output_weights", "output_bias"
_HALVED = "vector_steps", "output_weights", "weights_", "recurrent_"


def steps_for(largest: Floats, levels: int) -> Floats:
    """Give the steps at which values up to these sizes take up to so many levels."""
    return np.asarray(np.maximum(largest, 1e-20) / levels, np.float32)


def _halved(values: Floats) -> Floats:
    return values.astype(np.float16).astype(np.float32)
