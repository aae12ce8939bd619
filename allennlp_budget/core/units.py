"""Phrases and sentences: runs of words that are kept or dropped together."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

UNITS = "word", "phrase", "sentence"

UnitNumbers = NDArray[np.int64]
"""For each word of a text, the number of its unit. The numbers never fall."""

_TITLES = "mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "inc", "corp", "co", "ltd"
_INITIAL = r"(?<!['’])[^\W\d]"  # Not the end of "didn't".
_NOT_ABBREVIATION = "".join(rf"(?<!\b{short}\.)" for short in (*_TITLES, _INITIAL))
_CLOSERS = r"""["')\]»”’」』）]*"""
_SENTENCE_END = (
    rf"(?:\.{_NOT_ABBREVIATION}|[!?…؟।۔]){_CLOSERS}(?=\s|<|$)(?!\s[.!?])"
    rf"|[。！？](?![。！？]){_CLOSERS}"
    r"|[\n\r\u2029]|<(?:br|/p|/div|/li|/h\d)\b"
)
# A comma or a colon needs a space after it, so that 1,000 and 10:30 stay whole.
_PHRASE_END = r"[,;:،؛](?=\s)|[，、；：—]|\s[-–]+(?=\s)|(?=[(\[（])|[)\]）](?![.,;:!?])"
_ENDS = {
    "sentence": re.compile(_SENTENCE_END, re.IGNORECASE),
    "phrase": re.compile(f"{_SENTENCE_END}|{_PHRASE_END}", re.IGNORECASE),
}


def unit_numbers(
    unit: str,
    text: str,
    word_starts: NDArray[np.int64],
    phrases: Sequence[Sequence[int]] | None = None,
) -> UnitNumbers:
    """Group a text's words into phrases or sentences.

    `phrases` are `[start, end)` spans from a parse. Without them, phrases end at punctuation.
    """
    if unit == "phrase" and phrases is not None:
        borders = np.sort(np.array(phrases, np.int64).ravel())
    else:
        borders = np.array([end.end() for end in _ENDS[unit].finditer(text)], np.int64)
    return borders.searchsorted(word_starts, side="right")
