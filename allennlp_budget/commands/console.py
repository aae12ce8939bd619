"""What is meant for a person, on standard error."""

import re
import sys
from collections.abc import Sequence

from allennlp_budget.data.dataset import Dataset
from allennlp_budget.errors import shown


def printable(text: str) -> str:
    """One line, in which a user's text cannot steer the terminal."""
    return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def described(dataset: Dataset) -> str:
    parts = [f"{dataset.name}: read as {dataset.layout.format}"]
    if (columns := dataset.layout.columns) and columns.texts:
        parts.append(f"text from {', '.join(map(shown, columns.texts))}")
        parts += [f"label from {', '.join(map(shown, columns.labels))}"] if columns.labels else []
        parts += [f"weight from {shown(columns.weight)}"] if columns.weight else []
        parts += [f"id from {shown(columns.id)}"] if columns.id else []
    return "; ".join(parts)


def say_notes(dataset: Dataset) -> None:
    for note in dataset.notes.lines():
        say(f"{dataset.name}: {note}")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [list(map(printable, cells)) for cells in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]).rstrip()
        for cells in lines
    )
