"""The linear stage's model: a weight for each n-gram that a text holds."""

from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.lookup import MAX_ORDER, ROW_BITS, NgramIndex
from allennlp_budget.core.packed import Packed
from allennlp_budget.schema.tasks.task import Logits

MAX_ROWS: int = 2**ROW_BITS
_WORDS_AT_ONCE = 2**15


class NgramModel:
    """Sums the weights of a text's n-grams, over the root of the sum of their masses.

    `weights` is (n-grams, labels). With two labels it has only the second one's column. A known
    word's characters are part of its own weights, so only an unknown word is spelt out. Without
    `masses` each is 1. A regression of one target has one column too, and sets `gives_one_number`.
    """

    def __init__(
        self,
        keys: NDArray[np.int64],
        weights: NDArray[np.floating],
        bias: NDArray[np.float32],
        masses: NDArray[np.floating] | None = None,
        gives_one_number: bool = False,
    ) -> None:
        self.gives_one_number = gives_one_number
        masses = np.ones(len(keys)) if masses is None else masses
        shapes = weights.shape, masses.shape
        if bias.ndim != 1 or not len(bias) or shapes != ((len(keys), len(bias)), (len(keys),)):
            raise ValueError("the linear stage's weights do not fit its n-grams and labels")
        self.keys, self.index = keys, NgramIndex(keys)
        self.weights, self.bias, self.masses = (
            np.ascontiguousarray(each, np.float32) for each in (weights, bias, masses)
        )

    def logits(self, texts: Packed, spellings: Packed | None = None) -> Logits:
        logits: Logits = self.index.logits(
            texts.values, texts.lengths, spellings, self.weights, self.masses, self.bias
        )
        return logits[:, 1:].copy() if self.gives_one_number else logits

    def word_effects(self, texts: Packed) -> NDArray[np.float32]:
        """For each word, the length of the summed weights of all the n-grams that it is part of."""
        effects: NDArray[np.float32] = self.index.word_effects(
            texts.values, texts.lengths, self.weights
        )
        return effects

    def word_shares(
        self, texts: Packed, spellings: Packed, directions: Logits
    ) -> NDArray[np.float64]:
        """What each word adds to the product of its text's logits and its text's direction.

        `spellings` has each word's. An n-gram's weight is shared equally among its words.
        """
        size = len(texts.values)
        if not len(self.keys):
            return np.zeros(size)
        # Memory holds the n-grams of only one part of the words at a time, so each is found twice.
        parts = [range(at, min(size, at + _WORDS_AT_ONCE)) for at in range(0, size, _WORDS_AT_ONCE)]
        find = lru_cache(maxsize=1)(partial(self._held_in, texts, spellings))
        held = np.zeros(0, np.int64)
        counts: NDArray[Any] = np.zeros(0)
        for part in parts:
            new, _ = find(part)
            held, places = np.unique(np.append(held, new), return_inverse=True)
            counts = np.bincount(places, np.append(counts, np.ones(len(new))))
        owners, entries = np.divmod(held, len(self.keys))
        if len(self.bias) == 1 and not self.gives_one_number:
            directions = directions[:, 1:] - directions[:, :1]
        masses = np.bincount(owners, self.masses[entries], len(texts))
        sums = [
            np.einsum("el,el->e", self.weights[entries[some]], directions[owners[some]])
            for some in np.array_split(np.arange(len(held)), 1 + len(held) // 4096)
        ]
        shares = np.concatenate(sums) / np.sqrt(np.maximum(masses[owners], 1e-30)) / counts
        by_word = np.zeros(size)
        for part in parts:
            new, words = find(part)
            np.add.at(by_word, words, shares[held.searchsorted(new)])
        return by_word

    def _held_in(
        self, texts: Packed, spellings: Packed, part: range
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give each known n-gram that ends in these words, once for each of its words; and those.

        An n-gram is its text's row times the number of n-grams, plus its own place.
        """
        places = np.arange(part.start, part.stop)
        rows = texts.ends.searchsorted(places, "right")
        positions = places - texts.starts[rows]
        spelt = spellings.take(places)
        found = [(~spelt.values.astype(np.int64), places.repeat(spelt.lengths))]
        runs = np.zeros(len(places), np.int64)
        for back in range(MAX_ORDER):
            ends = np.flatnonzero(positions >= back)
            runs[ends] |= texts.values[places[ends] - back] << back * ROW_BITS
            found += [(runs[ends], places[ends] - each) for each in range(back + 1)]
        keys, words = map(np.concatenate, zip(*found, strict=True))
        entries = self._order[self.keys.searchsorted(keys, sorter=self._order) % len(self.keys)]
        entries, words = (each[self.keys[entries] == keys] for each in (entries, words))
        return texts.ends.searchsorted(words, "right") * len(self.keys) + entries, words

    @cached_property
    def _order(self) -> NDArray[np.int64]:
        return self.keys.argsort()

    def renumbered(self, new_rows: NDArray[np.int64]) -> "NgramModel":
        """For a smaller vocabulary, in which a word that is gone has -1.

        Its n-grams go with it. So do all the characters', which such a model does not read.
        """
        if (new_rows >= 0).all():
            return self
        words, keys = np.maximum(self.keys, 0), np.zeros_like(self.keys)
        for shift in range(0, MAX_ORDER * ROW_BITS, ROW_BITS):
            keys |= new_rows[words >> shift & MAX_ROWS - 1] << shift
        is_kept = keys > 0
        arrays = keys[is_kept], self.weights[is_kept], self.bias, self.masses[is_kept]
        return NgramModel(*arrays, self.gives_one_number)

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramModel, (self.keys, self.weights, self.bias, self.masses, self.gives_one_number)
