"""The linear stage: a weight for each n-gram that a text holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hash_table import MISSING, HashTable
from allennlp_budget.core.packed import Packed
from allennlp_budget.schema.tasks.task import Logits

MAX_ORDER = 3
_ROW_BITS = 21
MAX_ROWS = 2**_ROW_BITS
_STIR = np.uint64(0x9E3779B97F4A7C15)  # Odd, so that distinct keys get distinct hashes.
_CHUNK_WORDS = 2**14


def ngram_keys(texts: Packed, order: int) -> NDArray[np.int64]:
    """(order, words): the n-gram that ends at each word, or 0 where the text is too short.

    A key holds its words' rows, 21 bits to each with the last word lowest. No word has row 0.
    """
    keys = np.zeros((order, len(texts.values)), np.int64)
    keys[0] = texts.values
    for size in range(1, order):
        keys[size, 1:] = keys[size - 1, :-1] << _ROW_BITS | texts.values[1:]
        for position in range(size):
            keys[size, texts.starts[texts.lengths > position] + position] = 0
    return keys


class NgramIndex:
    def __init__(self, keys: NDArray[np.int64]) -> None:
        self._order = max(1, -(-int(keys.max(initial=0)).bit_length() // _ROW_BITS))
        self._place_bits = len(keys).bit_length()
        self._table = HashTable(keys.view(np.uint64) * _STIR)
        # A single word needs no hashing. The last entry stands for every later row.
        rows = np.arange(keys[keys < MAX_ROWS].max(initial=0) + 2, dtype=np.uint64)
        self._word_places = self._table.find(rows * _STIR)

    def features(self, texts: Packed) -> Packed:
        """The n-grams that each text holds, as places among the keys, each of them once."""
        hashes = ngram_keys(texts, self._order)[1:].view(np.uint64).ravel()
        hashes *= _STIR
        which, places = self._table.hits(hashes)
        # A text's number goes above each place's bits. Narrow integers sort twice as fast.
        kind: Any = np.int32 if len(texts) << self._place_bits < 2**31 else np.int64
        marks = np.arange(len(texts) + 1, dtype=kind) << self._place_bits
        owners = marks[:-1].repeat(texts.lengths)
        words = self._word_places.take(texts.values, mode="clip") | owners
        found = np.concatenate([words, places | np.tile(owners, self._order - 1).take(which)])
        found.sort()
        found = found.compress(np.diff(found, prepend=kind(MISSING)) != 0)
        values = (found & 2**self._place_bits - 1).astype(np.int64)
        return Packed(values, np.diff(found.searchsorted(marks)))


class NgramModel:
    """Sums the weights of a text's n-grams, over the root of their number.

    `weights` is (n-grams, labels). With two labels it has only the second one's column.
    """

    def __init__(
        self, keys: NDArray[np.int64], weights: NDArray[np.floating], bias: NDArray[np.float32]
    ) -> None:
        self.keys, self.weights, self.bias = keys, weights.astype(np.float32), bias
        self._index = NgramIndex(keys)

    def logits(self, texts: Packed) -> Logits:
        # A few texts at a time, so that the arrays stay in the processor's cache.
        scores = np.concatenate([self._scores(part) for part in texts.chunks(_CHUNK_WORDS)])
        return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores

    def renumbered(self, new_rows: NDArray[np.int64]) -> "NgramModel":
        """For another numbering of the words. An n-gram goes if one of its words gets -1."""
        keys = np.zeros_like(self.keys)
        for shift in range(0, MAX_ORDER * _ROW_BITS, _ROW_BITS):
            keys |= new_rows[self.keys >> shift & MAX_ROWS - 1] << shift
        return NgramModel(keys[keys >= 0], self.weights[keys >= 0], self.bias)

    def _scores(self, texts: Packed) -> Logits:
        features = self._index.features(texts)
        scores = np.zeros((len(texts), len(self.bias)), np.float32)
        rows = features.lengths.nonzero()[0]
        sums = np.add.reduceat(self.weights.take(features.values, axis=0), features.starts[rows])
        scores[rows] = sums / np.sqrt(features.lengths[rows, None])
        return scores + self.bias
