"""Output lines on standard output, as JSON Lines or CSV.

A batch becomes CSV a column at a time, which is several times faster than line by line.
"""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

import msgspec

from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from allennlp_budget.inference.streaming import Answers

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBERS_BY_NAME = "probs", "value"
_CELL = "\0"  # Its place in a template.
_json = json.JSONEncoder(ensure_ascii=False).encode

Cells = list[str]


def write_json(batches: Iterable["Answers"]) -> None:
    from allennlp_budget.schema.json_lines import JsonWriter

    writer = JsonWriter()
    for predictions, ids in batches:
        sys.stdout.write(writer.text(predictions, ids))
        sys.stdout.flush()


def ranked(line: Row) -> Row:
    """For a table: its likeliest labels as `label`, `confidence`, `label_2`, `confidence_2`..."""
    found: Row = {}
    for key, value in line.items():
        if key != "probs":
            found[key] = value
            continue
        for rank, (label, share) in enumerate(value.items(), start=1):
            own = {f"label_{rank}": label, f"confidence_{rank}": share}
            first = (
                {"confidence": share} if "label" in line else {"label": label, "confidence": share}
            )
            found |= own if rank > 1 else first
    return found


def write_csv(batches: Iterator[list[Row]], example: Row, has_ids: bool) -> None:
    """`example` has every field that a line may have, so that no rows still give a header."""
    first = list(islice(batches, 1))
    if has_ids or (first and "id" in first[0][0]):
        example = {"id": None} | example
    header = [[f"{key}:{n}" for n in _names_under(key, example)] or [key] for key in example]
    names = list(map(_csv_cell, chain.from_iterable(header)))
    row = ",".join(_CELL * len(names)) + "\r\n"
    _write(row, [[name] for name in names])
    for lines in chain(first, batches):
        _write(row, [column for key in example for column in _columns(lines, key)])


def _write(template: str, columns: list[Cells]) -> None:
    *befores, end = map(repeat, template.split(_CELL))
    parts = chain.from_iterable(zip(befores, columns, strict=True))
    sys.stdout.write("".join(chain.from_iterable(zip(*parts, end, strict=False))))
    sys.stdout.flush()


def _names_under(key: str, line: Row) -> list[str]:
    return list(line[key]) if key in _NUMBERS_BY_NAME and isinstance(line[key], dict) else []


def _columns(lines: list[Row], key: str) -> list[Cells]:
    """A field's cells: one column, or one for each of its names."""
    values = list(map(dict.get, lines, repeat(key)))
    if key in lines[0] and (width := len(_names_under(key, lines[0]))):
        cells = _numbers(list(chain.from_iterable(map(dict.values, values))))  # type: ignore[arg-type]
        return [cells[place::width] for place in range(width)]
    if key == "labels":  # They repeat too.
        sets = list(map(tuple, values))  # type: ignore[arg-type]
        written = {e: _csv_cell(_joined(e)) for e in set(sets)}
        return [list(map(written.__getitem__, sets))]
    kinds = set(map(type, values))
    if kinds == {int} or key in _NUMBERS_BY_NAME:
        return [_numbers(values)]
    if kinds == {str}:  # Labels and stages repeat.
        return [list(map({each: _csv_cell(each) for each in set(values)}.__getitem__, values))]
    return [list(map(_csv_cell, values))]


def _joined(labels: tuple[str, ...]) -> str:
    """As we would read them back."""
    is_plain = not any(re.search(r"[;|,]|^[\[({]", each) for each in labels)
    return ";".join(labels) if is_plain else _json(labels)


def _numbers(values: list[Any]) -> Cells:
    """Python itself takes ten times as long to write a float."""
    return msgspec.json.encode(values)[1:-1].decode().split(",")


def _csv_cell(value: object) -> str:
    """A spreadsheet takes a leading apostrophe to mean text, and never a formula.

    Control characters are spelt out, since a terminal would obey them.
    """
    if isinstance(value, str):
        value = _CONTROL.sub(lambda match: repr(match[0])[1:-1], value)
    if isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        value = f"'{value}"
    if value is None or (isinstance(value, str) and value.isalnum()):
        return value or ""
    file = io.StringIO()
    csv.writer(file).writerow([json.dumps(value) if isinstance(value, list | dict) else value, ""])
    return file.getvalue().removesuffix(",\r\n")
