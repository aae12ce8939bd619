"""Formats with one example on each line, and no quoting."""

import re
from collections.abc import Iterator, Sequence

from allennlp_budget.data.delimited import Dialect
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_BEFORE_TAB = re.compile(r"(__label__\S+ )*__label__\S+ ?\t")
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


def is_fasttext(lines: Sequence[str]) -> bool:
    """Of lines that are not blank. A quoted text may take several."""
    count = sum(bool(_LABEL.search(line)) for line in lines)
    return count > len(lines) / 2 or (bool(_BEFORE_TAB.match(lines[0])) and has_tabs(lines))


def has_tabs(lines: Sequence[str]) -> bool:
    """Whether it was written as a table, as for Flair."""
    return all(_BEFORE_TAB.match(line) for line in lines if _LABEL.search(line))


def fasttext_table(lines: Iterator[str], notes: Notes) -> Numbered:
    rows = Dialect("\t", width=2).rows(lines, notes)
    return _labelled(((number, "\t".join(cells)) for number, cells in rows), notes)


def fasttext_lines(lines: Iterator[str], notes: Notes) -> Numbered:
    return _labelled(enumerate(lines, start=1), notes)


def _labelled(rows: Iterator[tuple[int, str]], notes: Notes) -> Numbered:
    for number, line in rows:
        if line.strip():
            labels = list(dict.fromkeys(_LABEL.findall(line)))
            yield number, {"text": _LABEL.sub("", line).strip(), "label": labels}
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
