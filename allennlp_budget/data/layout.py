"""How a file was understood."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from msgspec import UNSET

from allennlp_budget.data.chats import USER, is_chat, turns_of
from allennlp_budget.data.column_names import is_id_name
from allennlp_budget.data.columns import Columns, choose_columns
from allennlp_budget.data.label_sets import Cells, names_in
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.paths import value_at
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.records import WEIGHT, keys_of
from allennlp_budget.schema.rows import Row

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
    is_empty: bool = False
    remarks: Sequence[str] = ()
    """What the user should know of the whole, such as columns that were passed over."""


@dataclass(frozen=True)
class Table(Layout):
    """A layout whose rows still have the user's own names for their columns."""

    keeps_others: bool = False
    """Whether a record also keeps the fields that were not chosen."""
    is_nested: bool = False
    """Whether a field can hold a list or an object, as a labelling tool's export does."""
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
            columns = choose_columns(sample, options, wants_label)
        return Layout(
            self.format,
            lambda notes: self._renamed(columns, options.label_separator, notes, name),
            self.unit,
            columns,
            has_caught_up=self.has_caught_up,
            remarks=[*self.remarks, *columns.remarks],
        )

    def _renamed(
        self, columns: Columns, separator: str | None, notes: Notes, name: str
    ) -> Numbered:
        only, label = columns.texts[0] if len(columns.texts) == 1 else None, columns.label
        paths = [e for e in (*columns.labels, columns.weight or "") if "." in e]
        chats = [
            each.removesuffix(f".{USER}") for each in columns.texts if each.endswith(f".{USER}")
        ]
        for number, row in self.records(notes):
            if paths:
                row = row | {path: value_at(row, path) for path in paths}
            if only is not None and isinstance(text := row.get(only), str):
                record: Row = {"text": text}
            else:
                try:
                    texts = texts_in(row, columns)
                except InputError as error:
                    raise InputError(f"{name}, {self.unit} {number}: {error}") from None
                record = dict(zip(keys_of(columns.is_pair), texts, strict=True))
                if any(
                    is_chat(own := value_at(row, key)) and turns_of(own, USER)[1:] for key in chats
                ):
                    notes.add("chats of which only the last exchange is used", number)
            if label is not None:
                record["label"] = _split(row.get(label), separator)
            elif columns.labels:
                record["label"] = Cells((each, row.get(each)) for each in columns.labels)
                if columns.labels_are_names:
                    record["label"] = names_in(record["label"])
            if columns.probs is not None:
                record["probs"] = row.get(columns.probs)
            if columns.weight is not None:
                record[WEIGHT] = row.get(columns.weight)
            if columns.id in row:
                record["id"] = row[columns.id]
            yield number, row | record if self.keeps_others else record


def texts_in(row: Row, columns: Columns) -> list[str]:
    """Give a row's one text, or a pair's two."""
    texts = [_text(row, each) for each in columns.texts]
    return texts if columns.is_pair else ["\n".join(texts)]


def _text(row: Row, name: str) -> str:
    other = {"text": "sentence", "sentence": "text"}.get(name, name)
    text = row.get(name, row.get(other, UNSET))
    if text is UNSET and "." in name and any(name.startswith(f"{key}.") for key in row):
        text = value_at(row, name)
    if text is UNSET:
        raise InputError(f"expected a string under {shown(name)}, but got {shown(row)}")
    if isinstance(text, list | dict):
        raise InputError(
            f"{shown(name)} must be a string, not {shown(text)}; give a path as --text-column"
        )
    # pandas writes an empty cell as null or NaN, and a text such as "1984" as a number.
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return ""
    return text if isinstance(text, str) else json.dumps(text)


def _split(label: object, separator: str | None) -> object:
    is_list = separator is not None and isinstance(label, str) and separator in label
    return str(label).split(separator) if is_list else label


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
