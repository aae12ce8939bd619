"""JSON and JSON Lines, as records."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from allennlp_budget.data.column_names import is_part_name, is_text_name
from allennlp_budget.data.layout import Table
from allennlp_budget.data.lines import Source
from allennlp_budget.data.notes import Numbered
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, Row, parse_row

_DECODER = json.JSONDecoder(strict=False)
_TOKEN = re.compile(r"[^\s,\ufeff]")
# An array is streamed. Only an object that wraps the records is held whole.
_MAX_VALUE_CHARACTERS = 10 * MAX_TEXT_CHARACTERS


def table(source: Source, suffix: str, part: str = "") -> Table:
    name, head = source.name, source.head
    is_named = suffix in (".jsonl", ".ndjson") and len(head) > 1 and head[0].strip() not in "[{"
    if not part and (is_named or _is_lines(head)):
        return Table(
            "JSON Lines", lambda _: _lines(source.lines(), name), is_nested=True, keeps_others=True
        )
    return Table(
        "JSON",
        lambda _: _document(source.pieces(), name, part),
        "item",
        is_nested=True,
        keeps_others=True,
    )


def _is_lines(head: list[str]) -> bool:
    """Whether the first line is one whole record, and not an object that wraps all of them."""
    lines = [line for line in head if line.strip()]
    try:
        first = parse_row(lines[0])
    except InputError:
        return False
    return len(lines) > 1 or (_unwrapped(first) is None and not _parts_of(first))


def _lines(lines: Iterator[str], name: str) -> Numbered:
    for number, line in enumerate(lines, start=1):
        if line := line.strip():
            try:
                row, end = _DECODER.raw_decode(line)
            except (ValueError, RecursionError):
                row, end = None, 0
            if end < len(line) or not isinstance(row, dict):
                with located(f"{name}, line {number}"):
                    row = parse_row(line)  # Slower, but it words the fault.
            yield number, row


def _document(pieces: Iterator[str], name: str, part: str) -> Numbered:
    """An array of objects or strings; objects one after another; or an object that wraps them."""
    for number, item in enumerate(_items(pieces, name, part), start=1):
        if isinstance(item, list):
            item = {str(place): cell for place, cell in enumerate(item, start=1)}
        if not isinstance(item, dict | str):
            raise InputError(f"{name}, item {number}: expected an object, not {shown(item)}")
        yield number, {"text": item} if isinstance(item, str) else item


def _items(pieces: Iterator[str], name: str, part: str) -> Iterator[Any]:
    """The streaming parsers refuse what `json` itself writes (NaN), or a comma at the end."""
    text, line, wanted = "", 1, 0
    bracket = "["  # The one that may come next: an array opens only at the very start.
    for piece in chain(pieces, [None]):
        text += piece or ""
        if piece is not None and len(text) < wanted:
            continue
        place = 0
        try:
            while token := _TOKEN.search(text, place):
                if token[0] == bracket:
                    bracket, place = "]" if bracket == "[" else "", token.end()
                    continue
                value, place = _DECODER.raw_decode(text, token.start())
                bracket = "]" if bracket == "]" else ""
                yield from _records_in(value, name, part, is_item=bool(bracket))
            if piece is None and bracket == "]":
                raise json.JSONDecodeError("Expecting value", text, len(text))
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            if piece is None or len(text) - place > _MAX_VALUE_CHARACTERS:
                line += text.count("\n", 0, getattr(error, "pos", place))
                cause = "this is not valid JSON" if piece is None else "a value is too large"
                detail = getattr(error, "msg", "nested too deeply")
                raise InputError(f"{name}, line {line}: {cause} ({detail})") from None
        line, text = line + text.count("\n", 0, place), text[place:]
        wanted = 2 * len(text)  # Doubling keeps the work linear in a long value.


def _records_in(value: Any, name: str, part: str, is_item: bool) -> list[Any]:
    is_wrapper = isinstance(value, dict) and not is_item
    parts = _parts_of(value) if is_wrapper else []
    if part and not (is_wrapper and part in value):
        raise InputError(
            f"{name}: it holds nothing named {shown(part)}; its sets are {shown(parts)}"
        )
    if part:
        own = value[part]
        return own if isinstance(own, list) else _records_in(own, name, "", False)
    if parts:
        raise InputError(
            f"{name}: it holds several sets, {shown(parts)}; choose one, as in '{name}!{parts[0]}'"
        )
    wrapped = _unwrapped(value) if is_wrapper else None
    return [value] if wrapped is None else wrapped


def _parts_of(value: Row) -> list[str]:
    """The keys of its sets, if it has several."""
    held = {key: own for key, own in value.items() if isinstance(own, list | dict) and own}
    are_tables = [isinstance(e, list) and isinstance(e[0], list | dict) for e in held.values()]
    named = [key for key in held if is_part_name(key)]
    if len(named) > 1:
        return [
            key for key, is_table in zip(held, are_tables, strict=True) if is_table or key in named
        ]
    return list(held) if len(held) == len(value) > 1 and all(are_tables) else []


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
