"""Output lines on standard output, as JSON Lines or CSV, a batch at a time."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import msgspec

from allennlp_budget.schema.rows import Row

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_encode = msgspec.json.Encoder().encode


def write_json(batches: Iterable[list[Row]]) -> None:
    spaced = msgspec.json.format
    for lines in batches:
        try:
            text = b"\n".join([spaced(each, indent=0) for each in map(_encode, lines)]).decode()
        except UnicodeEncodeError:  # An id with half a surrogate pair, which only `json` takes.
            text = "\n".join(json.dumps(each, ensure_ascii=False) for each in lines)
        sys.stdout.write(text + "\n")


def write_csv(batches: Iterator[list[Row]], example: Row, has_ids: bool) -> None:
    """`example` has every field that a line may have, so that no rows still give a header."""
    first = list(islice(batches, 1))
    if has_ids or (first and "id" in first[0][0]):
        example = {"id": None} | example
    names = {key: list(each) for key, each in example.items() if isinstance(each, dict)}
    header = (
        [f"{key}:{name}" for name in names[key]] if key in names else [key] for key in example
    )
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_text_cell, chain.from_iterable(header)))
    for lines in chain(first, batches):
        columns: list[Iterable[Any]] = []
        for key in example:
            values = [line.get(key) for line in lines]
            columns += [_numbers(values)] if key in names else [_cells(values)]
        writer.writerows(zip(*chain.from_iterable(columns), strict=True))


def _numbers(values: list[Any]) -> list[list[str]]:
    """A column for each key of these dicts. `csv` takes ten times as long to write a float."""
    cells = _encode(list(chain.from_iterable(map(dict.values, values))))[1:-1].decode().split(",")
    return [cells[place :: len(values[0])] for place in range(len(values[0]))]


def _cells(values: list[Any]) -> list[list[Any]]:
    if set(map(type, values)) <= {int, float, type(None)}:
        return [values]
    return [[_text_cell(each) if isinstance(each, str) else _other_cell(each) for each in values]]


@lru_cache(maxsize=4096)
def _text_cell(text: str) -> str:
    """A spreadsheet takes a leading apostrophe to mean text, and never a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _other_cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, list | dict) else value
