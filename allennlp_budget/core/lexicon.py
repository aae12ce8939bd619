"""The one look-up that every word of a text costs."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.lookup import HashTable
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import hash_forms
from allennlp_budget.core.words import splitter_of
from allennlp_budget.schema.formats import WORD_RULES

WordIds = NDArray[np.int64]


class Lexicon:
    """Maps a word to its row, which is the same in a ranking and in the embedding."""

    def __init__(self, rows: Mapping[str, int], unknown_row: int, rules: int = WORD_RULES) -> None:
        self.rows, self.unknown_row, self.rules = rows, unknown_row, rules
        self._splitter = splitter_of(rules)
        self._table = HashTable(hash_forms(tuple(rows)), np.array(list(rows.values()), np.int64))

    def look_up(self, forms: Sequence[str]) -> WordIds:
        rows = map(self.rows.get, forms, repeat(self.unknown_row))
        return np.fromiter(rows, np.int64, len(forms))

    def read(self, texts: Sequence[str]) -> Packed:
        """The rows of all the texts' words in turn."""
        return self.read_with_offsets(texts)[0]

    def read_with_offsets(self, texts: Sequence[str]) -> tuple[Packed, Packed]:
        words, offsets, counts = self._splitter.split(tuple(texts))
        self._table.replace(words, self.unknown_row)
        return Packed(words, counts), Packed(offsets, counts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.rows, self.unknown_row, self.rules)
