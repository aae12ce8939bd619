"""Folds a network's layers into one row of bytes for each word. It runs as a model loads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.tables import layout
from allennlp_budget.core.tables.layout import (
    BLOCK,
    CHANNELS,
    LARGEST_FEATURE,
    Pass,
    Tables,
    padded,
)
from allennlp_budget.core.tables.weights import (
    GATE_LIMIT,
    KINDS,
    Floats,
    Layer,
    TableWeights,
    steps_for,
)

# A gate's input is rounded to 256ths, up to 4, and its value in 128ths is then looked up.
_PER_UNIT = 256
_REACH = 4 * _PER_UNIT
_TANH = np.array([math.tanh(at / _PER_UNIT) for at in range(-_REACH, _REACH + 1)])
_KEEPS, _ADDS = (
    np.rint(128 * limit * _TANH).clip(-127, 127).astype(np.int8) for limit in (GATE_LIMIT, 1)
)


@dataclass(frozen=True)
class _Slice:
    """As many of a layer's channels as one pass takes, padded with channels that stay at zero."""

    layer: Layer
    first: int
    """The place of its first channel among the layer's."""
    count: int
    """Of its channels, without the padding."""
    output_weights: Floats = field(repr=False)
    """Shape: (outputs, pools, channels)."""


def fits_kernel(layers: list[Layer]) -> bool:
    """Say whether these layers are within the sizes that the kernel has room for."""
    features = 0
    for layer in layers:
        parts, channels, _ = layer.weights.shape
        width = padded(channels, BLOCK if layer.kind == "lstm" else CHANNELS)
        features += layer.feature_count // channels * width
        if parts > layout.WIDEST_FILTER or (layer.kind == "lstm" and width > layout.MOST_UNITS):
            return False
    return features <= layout.MOST_FEATURES


def folded(network: TableWeights, blank_row: int) -> Tables:
    """Give the tables. The same weights give the same bytes on every machine."""
    slices = list(_slices(network))
    outputs = len(network.output_bias)
    constants = [_constants(each) for each in slices]
    last_layer = [
        (each.output_weights * feature_steps).reshape(outputs, -1)
        for each, (_, _, feature_steps) in zip(slices, constants, strict=True)
    ]
    weights, scales = _in_blocks(np.hstack(last_layer))
    passes = []
    ends: Any = 0, 0, 2 * outputs, weights.size
    for each in slices:
        passes.append(_pass_of(each, *ends))
        ends = np.add(ends, passes[-1].sizes).tolist()
    table = _aligned((len(network.vectors), ends[0]), np.int8)
    for each, one in zip(slices, passes, strict=True):
        _fill(table[:, one.column : one.column + one.sizes[0]], network, each.layer)
    all_weights = _aligned((ends[3],), np.int16)
    np.concatenate([weights, *(each[1] for each in constants)], axis=None, out=all_weights)
    numbers = np.concatenate([scales, network.output_bias, *(e[0] for e in constants)], axis=None)
    return Tables(table, blank_row, passes, numbers.astype(np.float32), all_weights, outputs)


def _slices(network: TableWeights) -> Iterator[_Slice]:
    borders = np.cumsum([layer.feature_count for layer in network.layers])[:-1]
    by_layer = np.split(network.output_weights, borders, axis=1)
    for layer, output_weights in zip(network.layers, by_layer, strict=True):
        channels = layer.weights.shape[1]
        width = padded(channels, BLOCK) if layer.kind == "lstm" else CHANNELS
        pools = output_weights.reshape(
            len(output_weights), layer.feature_count // channels, channels
        )
        for first in range(0, channels, width):
            arrays = {
                name: _channels(values, first, width, axis=1)
                for name, values in vars(layer).items()
                if isinstance(values, np.ndarray) and values.size
            }
            if layer.kind == "lstm":
                arrays["recurrent"] = _channels(arrays["recurrent"], 0, width, axis=2)
            count = min(width, channels - first)
            own = _channels(pools, first, width, axis=2)
            yield _Slice(replace(layer, **arrays), first, count, own)  # type: ignore[arg-type]


def _channels(values: Floats, first: int, width: int, axis: int) -> Floats:
    taken = values.take(range(first, min(first + width, values.shape[axis])), axis)
    padding = [(0, width - size if at == axis else 0) for at, size in enumerate(taken.shape)]
    return np.pad(taken, padding)


def _pass_of(one: _Slice, column: int, feature: int, numbers: int, weights: int) -> Pass:
    kind = KINDS.index(one.layer.kind)
    parts, channels, _ = one.layer.weights.shape
    sizes: dict[int, int] = {layout.CONVOLUTION: parts, layout.BAG: one.count}
    size = sizes.get(kind, int(channels))
    place = one.first if kind == layout.BAG else feature
    return Pass(kind, column, place, size, int(one.layer.option), numbers, weights)


def _constants(one: _Slice) -> tuple[Any, NDArray[np.int16], Any]:
    """Give a pass's numbers, its weights, and what 1 in each of its features stands for."""
    layer, no_weights = one.layer, np.zeros(0, np.int16)
    if layer.kind == "gated":
        return [], no_weights, 1 / 128
    if layer.kind == "bag":
        return layer.steps, no_weights, 1
    if layer.kind == "convolution":
        bias, steps = layer.bias.sum(0), layer.steps[0]
        feature_steps = steps_for(127 * len(layer.weights) * steps + np.abs(bias), LARGEST_FEATURE)
        return [steps / feature_steps, bias / feature_steps + 0.5], no_weights, feature_steps
    recurrent = layer.recurrent.reshape(layer.bias.size, -1)
    weights, scales = _in_blocks(recurrent / np.float32(LARGEST_FEATURE))
    halves = np.array([[0.5], [0.5], [1], [0.5]], np.float32)
    numbers = np.array([layer.steps, scales.reshape(4, -1), layer.bias]) * halves
    return numbers, weights, 1 / LARGEST_FEATURE


def _fill(columns: NDArray[np.int8], network: TableWeights, layer: Layer) -> None:
    weights = layer.weights.reshape(columns.shape[1], -1)
    if layer.kind != "gated":
        for rows, products in network.products(weights):
            products /= np.maximum(layer.steps, 1e-30).ravel()
            columns[rows] = np.rint(products, out=products).clip(-127, 127, out=products)
        return
    for rows, products in network.products(weights * _PER_UNIT):
        products += layer.bias.ravel() * _PER_UNIT + _REACH + 0.5
        places = products.clip(0, 2 * _REACH, out=products).astype(np.intp)
        columns[rows, :CHANNELS] = _KEEPS.take(places[:, :CHANNELS])
        columns[rows, CHANNELS:] = _ADDS.take(places[:, CHANNELS:])


def _in_blocks(matrix: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Round (outputs, inputs) as finely as 32-bit sums allow, and give each output's step too."""
    outputs, inputs = matrix.shape
    steps = steps_for(np.abs(matrix).max(1, initial=0), 2**15 - 1)
    totals = np.abs(np.rint(matrix / steps[:, None])).sum(1, dtype=np.float64)
    room = (2**31 - 1) // LARGEST_FEATURE - inputs
    steps *= np.maximum(1, totals / room * 1.01).astype(np.float32)
    whole = np.zeros((padded(outputs, BLOCK), inputs), np.int16)
    whole[:outputs] = np.rint(matrix / steps[:, None])
    return whole.reshape(len(whole) // BLOCK, BLOCK, inputs // 2, 2).transpose(0, 2, 1, 3), steps


def _aligned(shape: tuple[int, ...], kind: type) -> NDArray[Any]:
    """Give an empty array that starts where a line of the cache does."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    space = np.empty(size + 64, np.uint8)
    start = -space.ctypes.data % 64
    return space[start : start + size].view(kind).reshape(shape)
