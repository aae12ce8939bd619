"""The arithmetic of kernel.h in NumPy, bit for bit, for an install that had no compiler."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.tables.layout import (
    BAG,
    BLOCK,
    CHANNELS,
    CONVOLUTION,
    GATED,
    LARGEST_FEATURE,
    Pass,
    Tables,
    padded,
)

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]


class NumpyKernel:
    """Takes one step at a time for all the texts that are still that long."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def logits(self, rows: Integers, lengths: Integers) -> Floats:
        """Give the logits for the texts whose words have these rows."""
        tables = self._tables
        if not 0 <= rows.min(initial=0) <= rows.max(initial=0) < len(tables.table):
            raise ValueError("a word's row is past the end of the table")
        texts = _Texts(rows, lengths, tables.blank_row)
        scales, biases = tables.numbers[: 2 * tables.outputs].reshape(2, -1)
        logits = np.tile(biases, (len(lengths), 1))
        features = [np.zeros((len(lengths), 0), np.int64)]
        for one in tables.passes:
            columns, _, count, _ = one.sizes
            table = tables.table[:, one.column : one.column + columns]
            numbers = tables.numbers[one.numbers : one.numbers + count]
            if one.kind == BAG:
                logits[:, one.place : one.place + one.size] += _bag(table, numbers, one, texts)
            elif one.kind == CONVOLUTION:
                features.append(_convolution(table, numbers, one, texts))
            elif one.kind == GATED:
                features += _gated(table, one, texts)
            else:
                weights = _matrix(tables.weights[one.weights :], one.size, columns)
                features += _lstm(table, numbers, weights, one, texts)
        weights = _matrix(tables.weights, tables.features, tables.outputs)
        logits += _product(np.hstack(features), weights) * scales
        return logits[texts.order.argsort()]


class _Texts:
    """Texts in order of length, the longest first. An empty one is read as one unknown word."""

    def __init__(self, rows: Integers, lengths: Integers, blank_row: int) -> None:
        self.order = (-lengths).argsort(kind="stable")
        self._rows = np.append(rows, blank_row)
        self._starts = (lengths.cumsum() - lengths)[self.order]
        self._true_lengths = lengths[self.order]
        self.lengths = np.maximum(self._true_lengths, 1)
        # A state shrinks by these bits before it is added, so that a sum fits in 32.
        self.shifts = np.maximum(0, np.frexp(self.lengths)[1] - 16).astype(np.int64)[:, None]

    def rows_at(self, places: Any, count: int) -> Integers:
        """Give the first texts' rows at these places, or the unknown word's outside a text."""
        is_inside = (places >= 0) & (places < self._true_lengths[:count])
        return self._rows[np.where(is_inside, self._starts[:count] + places, -1)]

    def count_from(self, length: int) -> int:
        """Give the number of the texts that are at least so long."""
        return int((self.lengths >= length).sum())

    def steps(self, is_backward: int = 0) -> Iterator[tuple[slice, Integers]]:
        """Give each step's texts, and their rows."""
        for step in range(self.lengths.max(initial=0)):
            count = self.count_from(step + 1)
            places = self.lengths[:count] - 1 - step if is_backward else step
            yield slice(count), self.rows_at(places, count)

    def filled(self, value: int, width: int = CHANNELS) -> Integers:
        return np.full((len(self.lengths), width), value, np.int64)

    def means(self, sums: Integers, divisor: int = 1) -> Integers:
        shares = (1 << self.shifts).astype("f") / (divisor * self.lengths[:, None]).astype("f")
        return np.asarray((sums.astype("f") * shares).astype(np.int64))


def _convolution(table: Any, numbers: Floats, one: Pass, texts: _Texts) -> Integers:
    largest = texts.filled(-(2**15))
    width, margin = one.size, one.option
    for start in range(-margin, texts.lengths.max(initial=0) + margin - width + 1):
        count = texts.count_from(start + width - margin)
        response = np.zeros((count, CHANNELS), np.int64)
        for position, part in enumerate(np.split(table, width, axis=1)):
            response += part[texts.rows_at(start + position, count)]
        largest[:count] = np.maximum(largest[:count], response)
    scales, biases = numbers.reshape(2, -1)
    features = (largest.astype("f") * scales + biases).clip(0, LARGEST_FEATURE)
    return np.asarray(features.astype(np.int64))


def _bag(table: Any, scales: Floats, one: Pass, texts: _Texts) -> Floats:
    sums = texts.filled(0)
    for live, rows in texts.steps():
        sums[live] += table[rows]
    logits = sums.astype("f") * scales / np.sqrt(texts.lengths.astype("f"))[:, None]
    return np.asarray(logits[:, : one.size])


def _gated(table: Any, one: Pass, texts: _Texts) -> list[Integers]:
    state, sums, largest = texts.filled(0), texts.filled(0), texts.filled(-(2**15))
    for live, rows in texts.steps(one.option):
        keep, add = np.split(table[rows].astype(np.int64), 2, axis=1)
        state[live] = (((state[live] * keep + 64) >> 7) + 8 * add).astype(np.int16)
        largest[live] = np.maximum(largest[live], state[live])
        sums[live] += state[live] >> texts.shifts[live]
    return [(largest + 4) >> 3, texts.means(sums, 8), (state + 4) >> 3]


def _lstm(table: Any, numbers: Floats, weights: Any, one: Pass, texts: _Texts) -> list[Integers]:
    scales, state_scales, biases = numbers.reshape(3, -1)
    state, sums, largest = (texts.filled(value, one.size) for value in (0, 0, -(2**15)))
    cell = state.astype("f")
    for live, rows in texts.steps(one.option):
        gates = table[rows] * scales + _product(state[live], weights) * state_scales + biases
        entering, forgetting, candidate, leaving = np.split(_tanh(gates), 4, axis=1)
        cell[live] = ((1 + forgetting) * cell[live] + (1 + entering) * candidate) * 0.5
        state[live] = (1 + leaving) * _tanh(cell[live]) * 2048
        largest[live] = np.maximum(largest[live], state[live])
        sums[live] += state[live] >> texts.shifts[live]
    return [largest, texts.means(sums)]


def _tanh(x: Floats) -> Floats:
    x = x.clip(-3.625, 3.625)
    square = x * x
    ratio: Floats = x * ((square + 105) * square + 945) / ((15 * square + 420) * square + 945)
    return ratio


def _matrix(weights: NDArray[np.int16], inputs: int, outputs: int) -> NDArray[np.float64]:
    """Give the first matrix of `weights` as (inputs, outputs), in a type whose sums are exact."""
    width = padded(outputs, BLOCK)
    blocks = weights[: inputs * width].reshape(width // BLOCK, inputs // 2, BLOCK, 2)
    return blocks.transpose(1, 3, 0, 2).reshape(inputs, width)[:, :outputs].astype(np.float64)


def _product(inputs: Integers, weights: NDArray[np.float64]) -> Floats:
    return np.asarray((inputs @ weights).astype(np.int64).astype(np.int32).astype("f"))
