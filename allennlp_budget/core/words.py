"""The one tokenizer, shared by training and serving."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hashes import Hashes, hash_forms
from allennlp_budget.core.plain import PlainSplit
from allennlp_budget.core.rules import WORD, normal_form

# An attribute needs a value, so that prose such as "x<y and z>3" is not taken for a tag.
# No part may hold "<", which keeps the search linear in the length of the text.
_TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)
# Texts are split together up to about this many characters, which the processor's cache holds.
_CHUNK_CHARACTERS = 2**15


@dataclass(frozen=True)
class Offsets:
    """Where each word of a text lies, as `[start, end)` in code points."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.starts)


@dataclass(frozen=True)
class Words(Offsets):
    forms: list[str]
    """The words' normal forms."""


@dataclass(frozen=True)
class HashedWords(Offsets):
    """The words of several texts in turn. Offsets count from the start of each word's own text."""

    hashes: Hashes
    counts: NDArray[np.int64]
    """How many words each text has."""


def split_words(text: str) -> Words:
    """Split `text` into words. A punctuation mark is a word; an HTML tag is not."""
    text = without_tags(text)
    plain = PlainSplit(text)
    if len(plain.exceptions):
        return _by_full_rules(text)
    return Words(plain.starts, plain.ends, plain.forms())


def hash_words(texts: Sequence[str]) -> HashedWords:
    """The same words for many texts at once, several times faster than one by one."""
    texts = [without_tags(text) if "<" in text else text for text in texts]
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    chunks = np.diff(sizes.cumsum() // _CHUNK_CHARACTERS).nonzero()[0] + 1
    parts = [
        part
        for first, last in pairwise([0, *chunks.tolist(), len(texts)])
        for part in _hashed_parts(texts[first:last], sizes[first:last])
    ]
    if len(parts) == 1:
        return HashedWords(*parts[0])
    return HashedWords(*map(np.concatenate, zip(*parts, strict=True)))


def _hashed_parts(texts: list[str], sizes: NDArray[np.int64]) -> Iterator[tuple[Any, ...]]:
    """The fields of `HashedWords` for each run of plain texts, and for each text between them."""
    plain = PlainSplit(" ".join(texts))
    borders = np.concatenate([[0], sizes.cumsum()])
    firsts = plain.starts.searchsorted(borders)
    counts = firsts[1:] - firsts[:-1]
    shifts = borders[:-1].repeat(counts)
    fields = plain.starts - shifts, plain.ends - shifts, plain.hashes()
    done = 0
    for row in dict.fromkeys((borders.searchsorted(plain.exceptions, "right") - 1).tolist()):
        yield *(each[firsts[done] : firsts[row]] for each in fields), counts[done:row]
        words = _by_full_rules(texts[row])
        yield words.starts, words.ends, hash_forms(words.forms), np.array([len(words)])
        done = row + 1
    yield *(each[firsts[done] :] for each in fields), counts[done:]


def without_tags(text: str) -> str:
    return _TAG.sub(lambda tag: " " * len(tag[0]), text)


def _by_full_rules(text: str) -> Words:
    # Splitting on a captured word gives gap, word, gap, ..., gap, whose lengths sum to the
    # offsets. That is several times faster than making a match object for each word.
    pieces = WORD.split(text)
    offsets = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    return Words(offsets[:-1:2], offsets[1::2], list(map(normal_form, pieces[1::2])))
