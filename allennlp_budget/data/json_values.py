"""JSON and JSON Lines, as records."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from allennlp_budget.data.column_names import is_text_name
from allennlp_budget.data.notes import Numbered
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, Row, parse_row

_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,\ufeff]*")
# An array is streamed. Only an object that wraps the records is held whole.
_MAX_VALUE_CHARACTERS = 10 * MAX_TEXT_CHARACTERS


def is_json_lines(head: list[str]) -> bool:
    """Whether the first line is one whole record, and not an object that wraps all of them."""
    lines = [line for line in head if line.strip()]
    try:
        first = parse_row(lines[0])
    except InputError:
        return False
    return len(lines) > 1 or _unwrapped(first) is None


def json_lines(lines: Iterator[str], name: str) -> Numbered:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            with located(f"{name}, line {number}"):
                record = parse_row(line)
            yield number, record


def json_document(pieces: Iterator[str], name: str) -> Numbered:
    """An array of objects or strings; objects one after another; or an object that wraps them."""
    for number, item in enumerate(_items(pieces, name), start=1):
        if isinstance(item, list):
            item = {str(place): cell for place, cell in enumerate(item, start=1)}
        if not isinstance(item, dict | str):
            raise InputError(f"{name}, item {number}: expected an object, not {shown(item)}")
        yield number, {"text": item} if isinstance(item, str) else item


def _items(pieces: Iterator[str], name: str) -> Iterator[Any]:
    text = next((piece for piece in pieces if piece.strip("\ufeff \t\n")), "")
    place, lines = _skip(text, 0), 1
    in_array = text.startswith("[", place)
    place += in_array
    has_ended = False
    while True:
        place = _skip(text, place)
        if in_array and text.startswith("]", place):
            in_array, place = False, place + 1
            continue
        try:
            value, place = _DECODER.raw_decode(text, place)
        except (ValueError, RecursionError) as error:
            line = lines + text.count("\n", 0, getattr(error, "pos", place))
            if has_ended and place == len(text) and not in_array:
                return
            if has_ended or len(text) - place > _MAX_VALUE_CHARACTERS:
                cause = "this is not valid JSON" if has_ended else "a value is too large"
                detail = getattr(error, "msg", "nested too deeply")
                raise InputError(f"{name}, line {line}: {cause} ({detail})") from None
            lines, kept = lines + text.count("\n", 0, place), [text[place:]]
            wanted = len(kept[0])  # Doubling keeps the work linear in a long value.
            for piece in chain(pieces, [None]):
                if piece is None:
                    has_ended = True
                    break
                kept.append(piece)
                if (wanted := wanted - len(piece)) < 0:
                    break
            text, place = "".join(kept), 0
            continue
        wrapped = None if in_array or not isinstance(value, dict) else _unwrapped(value)
        yield from [value] if wrapped is None else wrapped


def _skip(text: str, place: int) -> int:
    match = _GAP.match(text, place)
    return match.end() if match else place


def _unwrapped(value: Row) -> list[Any] | None:
    """The records of `{"data": [...]}`, or of a table stored column by column, as pandas does."""
    parts = list(value.values())
    names, rows = value.get("columns"), value.get("data")
    if (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(r, list) for r in rows)
    ):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    # A record has a text of its own, whatever lists it holds. A wrapper may have a description.
    has_text = any(
        isinstance(part, str) and is_text_name(key) and key not in ("title", "description")
        for key, part in value.items()
    )
    lists = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict)]
    if len(lists) == 1 and not has_text:
        return lists[0]
    if parts and all(isinstance(p, list) and len(p) == len(parts[0]) for p in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdecimal() for key in parts[0]):
            return [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
        return [{"id": key} | part for key, part in value.items()]
    return None
