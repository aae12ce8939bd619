"""The one look-up that every word of a text costs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hidden_words import hash_in
from allennlp_budget.core.lookup import HashTable
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import hash_forms
from allennlp_budget.core.words import splitter_of
from allennlp_budget.schema.formats import WORD_RULES

WordIds = NDArray[np.int64]


class Lexicon:
    """Maps a word to its row, which is the same in a ranking and in the embedding.

    A key of `rows` is a word's normal form, or a rare word's hidden form.
    """

    def __init__(self, rows: Mapping[str, int], unknown_row: int, rules: int = WORD_RULES) -> None:
        self.rows, self.unknown_row, self.rules = rows, unknown_row, rules
        self.splitter = splitter_of(rules)
        keys = hash_forms(tuple(rows))
        has_hidden_words = False
        for place, short_hash in enumerate(map(hash_in, rows)):
            if short_hash is not None:
                keys[place] = short_hash
                has_hidden_words = True
        numbers = np.array(list(rows.values()), np.int64)
        self.last_row = int(numbers.max(initial=0))
        self.table = HashTable(keys, numbers, has_hidden_words)

    def look_up(self, forms: Sequence[str]) -> WordIds:
        words: WordIds = hash_forms(tuple(forms))
        self.table.replace(words, self.unknown_row)
        return words

    def readable_words(self) -> dict[int, str]:
        """Give the normal form of each row's word, unless that is hidden."""
        return {row: form for form, row in self.rows.items() if hash_in(form) is None}

    def read(self, texts: Sequence[str]) -> Packed:
        """The rows of all the texts' words in turn."""
        return self.read_with_offsets(texts)[0]

    def read_with_offsets(self, texts: Sequence[str]) -> tuple[Packed, Packed]:
        words, offsets, counts = self.splitter.split(tuple(texts))
        self.table.replace(words, self.unknown_row)
        return Packed(words, counts), Packed(offsets, counts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.rows, self.unknown_row, self.rules)
