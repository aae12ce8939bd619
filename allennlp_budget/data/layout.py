"""How a file was understood."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from allennlp_budget.data.columns import Columns
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import PAIR, Row


@dataclass(frozen=True)
class Layout:
    format: str
    records: Callable[[Notes], Numbered]
    """Reads the data from its start. A record has `text` or a pair, and may have `label`."""
    unit: str = "line"
    """What the records' numbers count."""
    columns: Columns | None = None
    is_published: bool = False
    """A public corpus, whose labels need no cleaning."""

    def through(self, columns: Columns, name: str, keep_others: bool = False) -> "Layout":
        """This layout's rows, with the chosen columns under the usual keys."""

        def records(notes: Notes) -> Numbered:
            for number, row in self.records(notes):
                try:
                    record = _renamed(row, columns)
                except InputError as error:
                    raise InputError(f"{name}, {self.unit} {number}: {error}") from None
                yield number, row | record if keep_others else record

        return replace(self, records=records, columns=columns)


def _renamed(row: Row, columns: Columns) -> Row:
    texts = [_text(row, name) for name in columns.texts]
    record: Row = (
        dict(zip(PAIR, texts, strict=True)) if columns.is_pair else {"text": "\n".join(texts)}
    )
    if columns.label is not None:
        record["label"] = row.get(columns.label)
    if columns.id in row:
        record["id"] = row[str(columns.id)]
    return record


def _text(row: Row, name: str) -> str:
    other = {"text": "sentence", "sentence": "text"}.get(name, name)
    if name not in row and other not in row:
        raise InputError(f"expected a string under {shown(name)}, but got {shown(row)}")
    text = row[name if name in row else other]
    if isinstance(text, list | dict):
        raise InputError(f"{shown(name)} must be a string, not {shown(text)}")
    # pandas writes an empty cell as null or NaN, and a text such as "1984" as a number.
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return ""
    return text if isinstance(text, str) else json.dumps(text)
