"""The one tokenizer, shared by training and serving.

Its rules are part of the archive format: a stored ranking only fits words split the same way.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

# An attribute needs a value, so that prose such as "x<y and z>3" is not taken for a tag.
# No part may hold "<", which keeps the search linear in the length of the text.
_TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)

# Scripts written without spaces, in which each character with its marks is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
# Combining marks, and the invisible hyphen and joiners that may stand inside a word.
_INNER = r"[\p{M}\u00ad\u200c\u200d\u2060]"
_RUN = rf"{_LETTER}[{_LETTER}{_INNER}]*"
_WORD = regex.compile(rf"({_RUN}(?:['\u2019]{_RUN})*|(?![\p{{Z}}\p{{C}}\p{{M}}])\X)", regex.V1)

# The same rules for lower-case ASCII, on the faster standard engine.
_ASCII_WORD = re.compile(r"([a-z0-9]+(?:'[a-z0-9]+)*|[!-~])")

_FOLD = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
    | dict.fromkeys("\u00ad\u2060\ufe0f")
)


@dataclass(frozen=True)
class Words:
    """A text's words, each as its normal form and its `[start, end)` offsets in code points."""

    forms: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.forms)


def split_words(text: str) -> Words:
    """Split `text` into words. A punctuation mark is a word; an HTML tag is not."""
    if "<" in text:
        text = _TAG.sub(lambda tag: " " * len(tag[0]), text)
    # Splitting on a captured word gives gap, word, gap, ..., gap, whose lengths sum to the
    # offsets. That is several times faster than making a match object for each word.
    if text.isascii():
        pieces = _ASCII_WORD.split(text.lower())
        forms = pieces[1::2]
    else:
        pieces = _WORD.split(text)
        forms = list(map(_normal_form, pieces[1::2]))
    offsets = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    return Words(forms, starts=offsets[:-1:2], ends=offsets[1::2])


@lru_cache(maxsize=2**16)
def _normal_form(word: str) -> str:
    folded = unicodedata.normalize("NFKC", word.translate(_FOLD)).casefold()
    return unicodedata.normalize("NFC", folded)
