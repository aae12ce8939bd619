"""The one tokenizer, shared by training and serving."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.text.hashes import Hashes, hash_forms
from allennlp_budget.text.plain import PlainSplit
from allennlp_budget.text.rules import WORD, normal_form

# An attribute needs a value, so that prose such as "x<y and z>3" is not taken for a tag.
# No part may hold "<", which keeps the search linear in the length of the text.
_TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)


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


def split_words(text: str) -> Words:
    """Split `text` into words. A punctuation mark is a word; an HTML tag is not."""
    text = _without_tags(text)
    plain = PlainSplit(text)
    if len(plain.exceptions):
        return _by_full_rules(text)
    return Words(plain.starts, plain.ends, plain.forms())


def hash_words(texts: Sequence[str]) -> tuple[list[Offsets], Hashes]:
    """The same words for several texts in one pass: their offsets, and all their hashes in turn."""
    texts = [_without_tags(text) for text in texts]
    plain = PlainSplit(" ".join(texts))
    plain_hashes = plain.hashes()
    borders = np.cumsum([0, *(len(text) + 1 for text in texts)])
    firsts = plain.starts.searchsorted(borders).tolist()
    is_exception = np.diff(plain.exceptions.searchsorted(borders)).tolist()

    offsets: list[Offsets] = []
    hashes = [plain_hashes[:0]]
    for row, (text, border) in enumerate(zip(texts, borders, strict=False)):
        if is_exception[row]:
            words = _by_full_rules(text)
            offsets.append(words)
            hashes.append(hash_forms(words.forms))
        else:
            own = slice(firsts[row], firsts[row + 1])
            offsets.append(Offsets(plain.starts[own] - border, plain.ends[own] - border))
            hashes.append(plain_hashes[own])
    return offsets, np.concatenate(hashes)


def _without_tags(text: str) -> str:
    return _TAG.sub(lambda tag: " " * len(tag[0]), text) if "<" in text else text


def _by_full_rules(text: str) -> Words:
    # Splitting on a captured word gives gap, word, gap, ..., gap, whose lengths sum to the
    # offsets. That is several times faster than making a match object for each word.
    pieces = WORD.split(text)
    offsets = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    return Words(offsets[:-1:2], offsets[1::2], list(map(normal_form, pieces[1::2])))
