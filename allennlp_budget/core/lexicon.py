"""The one look-up that every word of a text costs."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hash_table import HashTable
from allennlp_budget.core.hashes import hash_forms
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import Offsets, hash_words
from allennlp_budget.schema.formats import WORD_RULES

WordIds = NDArray[np.int64]


class Lexicon:
    """Maps a word to its row, which is the same in a ranking and in the embedding."""

    def __init__(self, rows: Mapping[str, int], unknown_row: int, rules: int = WORD_RULES) -> None:
        self.rows = rows
        self.unknown_row = unknown_row
        self.rules = rules
        self._table = HashTable(hash_forms(list(rows)))
        self._row_at = np.array([*rows.values(), unknown_row], np.int64)

    def look_up(self, forms: Sequence[str]) -> WordIds:
        rows = map(self.rows.get, forms, repeat(self.unknown_row))
        return np.fromiter(rows, np.int64, len(forms))

    def read(self, texts: Sequence[str]) -> tuple[Packed, Offsets]:
        """All the texts' words in turn: their rows, and where each lies in its own text."""
        words = hash_words(texts)
        return Packed(self._row_at.take(self._table.find(words.hashes)), words.counts), words
