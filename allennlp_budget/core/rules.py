"""What a word is, in any script.

These rules are part of every stored format: a stored ranking only fits words split the same way.
"""

import unicodedata
from functools import lru_cache

import regex

# Scripts written without spaces, in which each character with its marks is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
# Combining marks, and the invisible hyphen and joiners that may stand inside a word.
_INNER = r"[\p{M}\u00ad\u200c\u200d\u2060]"
_RUN = rf"{_LETTER}[{_LETTER}{_INNER}]*"
WORD = regex.compile(rf"({_RUN}(?:['\u2019]{_RUN})*|(?![\p{{Z}}\p{{C}}\p{{M}}])\X)", regex.V1)

_FOLD = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
    | dict.fromkeys("\u00ad\u2060\ufe0f")
)


@lru_cache(maxsize=2**16)
def normal_form(word: str) -> str:
    folded = unicodedata.normalize("NFKC", word.translate(_FOLD)).casefold()
    return unicodedata.normalize("NFC", folded)
