"""The one tokenizer, shared by training and serving.

Its rules are part of every stored format, since a ranking only fits words split the same way.
Version 1 drops the marks that Unicode does not count to a grapheme cluster, such as Burmese vowels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import Splitter
from allennlp_budget.schema.formats import WORD_RULES


@dataclass(frozen=True)
class Words:
    forms: list[str]
    """The words' normal forms."""
    offsets: NDArray[np.int64]
    """(words, 2): each one's `[start, end)` in code points."""

    def __len__(self) -> int:
        return len(self.forms)


@cache
def splitter_of(rules: int = WORD_RULES) -> Splitter:
    with np.load(Path(__file__).with_name("unicode.npz")) as tables:
        return Splitter(dict(tables), keeps_every_mark=rules > 1)


def split_words(text: str, rules: int = WORD_RULES) -> Words:
    """Split `text` into words. A punctuation mark is a word; an HTML tag is not."""
    _, offsets, _ = splitter_of(rules).split((text,))
    return Words(splitter_of(rules).forms(text, offsets), offsets)


def offsets_of(texts: Sequence[str], rules: int = WORD_RULES) -> Packed:
    """Each word's `[start, end)` in its own text."""
    return Packed(*splitter_of(rules).split(tuple(texts))[1:])


def normal_form(word: str) -> str:
    [form] = splitter_of(WORD_RULES).forms(word, np.array([[0, len(word)]], np.int64))
    return str(form)
