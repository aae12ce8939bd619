"""Formats with one example on each line, and no quoting."""

import re
from collections.abc import Iterator

from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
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


def fasttext_lines(lines: Iterator[str], notes: Notes) -> Numbered:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            labels = list(dict.fromkeys(FASTTEXT_LABEL.findall(line)))
            yield number, {"text": FASTTEXT_LABEL.sub("", line).strip(), "label": labels}
        else:
            notes.add("empty rows left out", number)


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
