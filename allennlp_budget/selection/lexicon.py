"""The one look-up that every word of a text costs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.text.hashes import Hashes, hash_forms
from allennlp_budget.text.words import Offsets, hash_words

WordIds = NDArray[np.int64]

# Texts are split together up to about this many characters, which the processor's cache holds.
_CHUNK_CHARACTERS = 2**15
_EMPTY = -1


class Lexicon:
    """Maps a word to its row, which is the same in a ranking and in the embedding."""

    def __init__(self, rows: Mapping[str, int], unknown_row: int) -> None:
        self._rows = rows
        self.unknown_row = unknown_row
        # A hash table with linear probing, at most a quarter full.
        bits = (4 * len(rows) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        hashes, slots = hash_forms(list(rows)), [_EMPTY] * (2**bits + len(rows))
        for row, slot in zip(rows.values(), (hashes >> self._shift).tolist(), strict=True):
            while slots[slot] != _EMPTY:
                slot += 1
            slots[slot] = row
        self._slots = np.array(slots, np.int32)
        self._hashes = np.zeros(max(rows.values(), default=0) + 1, np.uint64)
        self._hashes[list(rows.values())] = hashes

    def look_up(self, forms: Sequence[str]) -> WordIds:
        rows = map(self._rows.get, forms, repeat(self.unknown_row))
        return np.fromiter(rows, np.int64, len(forms))

    def read(self, texts: Sequence[str]) -> Iterator[tuple[Offsets, WordIds]]:
        """Split each text and look its words up, several times faster than one by one."""
        first = characters = 0
        for last, text in enumerate(texts, start=1):
            characters += len(text)
            if characters >= _CHUNK_CHARACTERS or last == len(texts):
                offsets, hashes = hash_words(texts[first:last])
                word_ids, start = self._look_up_hashes(hashes), 0
                for each in offsets:
                    yield each, word_ids[start : start + len(each)]
                    start += len(each)
                first, characters = last, 0

    def _look_up_hashes(self, hashes: Hashes) -> WordIds:
        slots = (hashes >> self._shift).view(np.int64)
        rows = self._slots.take(slots).astype(np.int64)
        probing = ((self._hashes.take(rows) != hashes) & (rows != _EMPTY)).nonzero()[0]
        while len(probing):
            slots[probing] += 1
            found = rows[probing] = self._slots.take(slots[probing])
            probing = probing[(self._hashes.take(found) != hashes[probing]) & (found != _EMPTY)]
        rows[rows == _EMPTY] = self.unknown_row
        return rows
