"""JSON objects as they come and go. A `Record` is one that has been checked."""

import json
from typing import Any

from allennlp_budget.errors import InputError, shown

Row = dict[str, Any]

PAIR = ("premise", "hypothesis")
MAX_TEXT_CHARACTERS = 20_000_000  # War and Peace has 3 million.


def parse_row(line: str) -> Row:
    line = line.lstrip("\ufeff").strip()
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(f'expected one JSON object such as {{"text": "..."}}, not {shown(line)}')
    return row


def check_text_size(characters: int, place: str) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{place}: a text or line is over the limit of {MAX_TEXT_CHARACTERS:,} characters"
        )
