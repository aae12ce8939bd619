"""How a file was understood."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from allennlp_budget.data.column_names import is_id_name
from allennlp_budget.data.columns import Columns, choose_columns
from allennlp_budget.data.label_sets import Cells
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.paths import as_columns, value_at
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.records import WEIGHT
from allennlp_budget.schema.rows import PAIR, Row

SAMPLE_ROWS = 400
_SAMPLE_CELL_CHARACTERS = 400
_SAMPLE_CHARACTERS = 2**21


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
    has_caught_up: Callable[[], bool] | None = None
    """For a stream: whether its next row has yet to arrive."""
    text_blocks: Callable[[], Iterator[list[str]]] | None = None
    """If a row is nothing but a text: the same rows, many at a time."""


@dataclass(frozen=True)
class Table(Layout):
    """A layout whose rows still have the user's own names for their columns."""

    keeps_others: bool = False
    """Whether a record also keeps the fields that were not chosen."""
    label: str | None = None
    """The column that the format itself makes the label's."""
    names: Sequence[str] = ()
    """Those of its header."""

    def chosen(self, options: ReadOptions, wants_label: bool, name: str) -> Layout:
        """Its rows, with the text, the label and the id under the usual keys."""
        rows = (row for _, row in self.records(Notes()))
        sample = _spread(rows if wants_label else _first(rows, self.has_caught_up))
        if not sample:
            return replace(self, columns=Columns((), id=next(filter(is_id_name, self.names), None)))
        if self.label and not options.label_columns:
            options = replace(options, label_columns=(self.label,))
        with located(name):
            columns = choose_columns(as_columns(sample, options.mentioned), options, wants_label)
        if not any(columns.id in row for row in sample):  # A nested id is something else's.
            columns = replace(columns, id=None)
        return Layout(self.format, lambda n: self._renamed(columns, n, name), self.unit, columns)

    def _renamed(self, columns: Columns, notes: Notes, name: str) -> Numbered:
        only, label = columns.texts[0] if len(columns.texts) == 1 else None, columns.label
        paths = [e for e in (*columns.texts, *columns.labels, columns.weight or "") if "." in e]
        for number, row in self.records(notes):
            if paths:
                row = row | {path: value_at(row, path) for path in paths}
            if only is not None and isinstance(text := row.get(only), str):
                record: Row = {"text": text}
            else:
                try:
                    texts = [_text(row, each) for each in columns.texts]
                except InputError as error:
                    raise InputError(f"{name}, {self.unit} {number}: {error}") from None
                record = (
                    dict(zip(PAIR, texts, strict=True))
                    if columns.is_pair
                    else {"text": "\n".join(texts)}
                )
            if label is not None:
                record["label"] = row.get(label)
            elif columns.labels:
                record["label"] = Cells((each, row.get(each)) for each in columns.labels)
            if columns.probs is not None:
                record["probs"] = row.get(columns.probs)
            if columns.weight is not None:
                record[WEIGHT] = row.get(columns.weight)
            if columns.id in row:
                record["id"] = row[columns.id]
            yield number, row | record if self.keeps_others else record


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


def _first(rows: Iterator[Row], has_caught_up: Callable[[], bool] | None) -> Iterator[Row]:
    """Bounded in size too, since what is read of a stream is held in memory."""
    size = 0
    for row in islice(rows, SAMPLE_ROWS):
        yield row
        if (size := size + len(str(row))) > _SAMPLE_CHARACTERS or (
            has_caught_up and has_caught_up()
        ):
            return


def _spread(rows: Iterator[Row]) -> list[Row]:
    """Rows from all over the data, which is often sorted by label. Long cells are cut short."""
    sample: list[Row] = []
    step, most = 1, _SAMPLE_CELL_CHARACTERS
    for place, row in enumerate(rows):
        if place == SAMPLE_ROWS and {"text", "label"} <= set(sample[0]):
            break  # These names settle it.
        if place % step == 0:
            sample.append({k: v[:most] if isinstance(v, str) else v for k, v in row.items()})
            if len(sample) > 2 * SAMPLE_ROWS:
                sample, step = sample[::2], 2 * step
    return sample
