"""JSON objects as they come and go. A `Record` is one that has been checked."""

import json
import re
from typing import Any

from allennlp_budget.errors import InputError, shown

Row = dict[str, Any]

PAIR = ("premise", "hypothesis")
MAX_TEXT_CHARACTERS = 20_000_000  # War and Peace has 3 million.

_encode = json.JSONEncoder(ensure_ascii=False).encode
_CONTROL = re.compile(r"[\x7f-\x9f]")  # JSON itself escapes the earlier ones.


def json_text(value: object) -> str:
    """Write JSON in which any script is readable, and no character can steer a terminal."""
    text = _encode(value)
    return text if text.isprintable() else _CONTROL.sub(lambda each: f"\\u{ord(each[0]):04x}", text)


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
