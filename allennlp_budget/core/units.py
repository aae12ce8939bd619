"""Phrases and sentences: runs of words that are kept or dropped together."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.words import html_decoder
from allennlp_budget.schema.formats import WORD_RULES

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
    r"|[\n\r\u2029]"
)
_LINE_BREAK_TAG = r"<(?:br|/p|/div|/li|/h\d)\b"
# A comma or a colon needs a space after it, so that 1,000 and 10:30 stay whole.
_PHRASE_END = r"[,;:،؛](?=\s)|[，、；：—]|\s[-–]+(?=\s)|(?=[(\[（])|[)\]）](?![.,;:!?])"
_ENDS = {"sentence": _SENTENCE_END, "phrase": f"{_SENTENCE_END}|{_PHRASE_END}"}
# Before version 3 of the word rules a text is not decoded, so its tags are still in it.
_ENDS_AMONG_TAGS = {unit: f"{pattern}|{_LINE_BREAK_TAG}" for unit, pattern in _ENDS.items()}


def unit_numbers(
    unit: str,
    text: str,
    word_starts: NDArray[np.int64],
    phrases: Sequence[Sequence[int]] | None = None,
    rules: int = WORD_RULES,
) -> UnitNumbers:
    """Group a text's words into phrases or sentences.

    `phrases` are `[start, end)` spans from a parse. Without them, phrases end at punctuation.
    """
    if unit == "phrase" and phrases is not None:
        borders = np.sort(np.array(phrases, np.int64).ravel())
    elif rules < 3:
        borders = _match_ends(_ENDS_AMONG_TAGS[unit], text)
    elif "<" in text or "&" in text:
        decoder = html_decoder()
        borders = decoder.original_offsets(text, _match_ends(_ENDS[unit], decoder.decoded(text)))
    else:
        borders = _match_ends(_ENDS[unit], text)
    return borders.searchsorted(word_starts, side="right")


def _match_ends(pattern: str, text: str) -> NDArray[np.int64]:
    return np.array([match.end() for match in _compiled(pattern).finditer(text)], np.int64)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
