"""The one tokenizer, shared by training and serving.

Its rules are part of every stored format, since a ranking only fits words split the same way.
Version 1 drops the marks that Unicode does not count to a grapheme cluster, such as Burmese vowels.
Versions 1 and 2 keep i and ı apart, and know nothing of HTML but its tags.
They also let the end of a cluster depend on the word before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.decoder import Decoder
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import Splitter
from allennlp_budget.schema.formats import WORD_RULES

_TABLES = Path(__file__).with_name("unicode.npz")


@dataclass(frozen=True)
class Words:
    forms: list[str]
    """The words' normal forms."""
    offsets: NDArray[np.int64]
    """(words, 2): each one's `[start, end)` in code points."""

    def __len__(self) -> int:
        return len(self.forms)


@cache
def html_decoder() -> Decoder:
    """The decoder of version 3 of the rules."""
    with np.load(_TABLES) as tables:
        return Decoder(tables)


@cache
def splitter_of(rules: int = WORD_RULES) -> Splitter:
    with np.load(_TABLES) as tables:
        return Splitter(tables, html_decoder(), rules)


def split_words(text: str, rules: int = WORD_RULES) -> Words:
    """Split `text` into words. A punctuation mark is a word; HTML markup is not."""
    _, offsets, _ = splitter_of(rules).split((text,))
    return Words(splitter_of(rules).forms(text, offsets), offsets)


def offsets_of(texts: Sequence[str], rules: int = WORD_RULES) -> Packed:
    """Each word's `[start, end)` in its own text."""
    return Packed(*splitter_of(rules).split(tuple(texts))[1:])


def normal_form(word: str) -> str:
    """The form by which the latest rules compare a word, as it is written in a text."""
    [form] = splitter_of(WORD_RULES).forms(word, np.array([[0, len(word)]], np.int64))
    return str(form)
