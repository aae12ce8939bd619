"""Formats with one example on each line, and no quoting."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from allennlp_budget.data.delimited import Dialect
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_SICK_COLUMNS = {
    "pair_ID": "id",
    "sentence_A": "premise",
    "sentence_B": "hypothesis",
    "entailment_judgment": "label",
    "sentence1": "premise",
    "sentence2": "hypothesis",
    "gold_label": "label",
}


def plain_lines(lines: Iterator[str]) -> Numbered:
    """A blank line is an empty text, so that the answers line up with the file."""
    for number, line in enumerate(lines, start=1):
        yield number, {"text": line.removesuffix("\n")}


def fasttext_separator(lines: Sequence[str]) -> str | None:
    """Give what stands between the labels and the text, or None if these are not fastText's lines.

    A file that was written as a table has another than a space, and may quote a text over lines.
    """
    labelled = [line for line in lines if "__label__" in line]
    for separator in "\t,;|":
        label = rf'__label__[^\s"{separator}]+'
        start = re.compile(rf'("?)({label} )*{label}\1 ?[{separator}]')
        if start.match(lines[0]) and all(map(start.match, labelled)):
            return separator
    count = sum(bool(_LABEL.search(line)) for line in labelled)
    return " " if count > len(lines) / 2 else None


def fasttext(lines: Iterator[str], separator: str, notes: Notes) -> Numbered:
    rows: Iterator[tuple[int, str]] = enumerate(lines, start=1)
    if separator != " ":
        table = Dialect(separator, width=2).rows(lines, notes)
        rows = ((number, _as_line(cells, separator)) for number, cells in table)
    for number, line in rows:
        if line.strip():
            labels = list(dict.fromkeys(_LABEL.findall(line)))
            yield number, {"text": _LABEL.sub("", line).strip(), "label": labels}
        else:
            notes.add("empty rows left out", number)


def _as_line(cells: list[str], separator: str) -> str:
    labels = list(takewhile(lambda cell: cell.strip().startswith("__label__"), cells))
    return " ".join([*labels, separator.join(cells[len(labels) :])])


def is_pair_table(header: str) -> bool:
    names = set(header.strip().split("\t"))
    return {"sentence_A", "entailment_judgment"} <= names or {"sentence1", "gold_label"} <= names


def pair_table(lines: Iterator[str], name: str) -> Numbered:
    """SICK's files, and the .txt form of SNLI and MNLI: tabs and a header."""
    columns: list[str] = []
    for number, line in enumerate(lines, start=1):
        cells = line.rstrip("\n").split("\t")
        if not line.strip():
            continue
        if not columns:
            columns = [_SICK_COLUMNS.get(cell.strip(), cell.strip()) for cell in cells]
        elif any(cells[len(columns) :]):
            raise InputError(
                f"{name}, line {number}: {len(cells)} cells, but the header has {len(columns)}"
            )
        else:
            yield number, dict(zip(columns, cells, strict=False))
