"""The one way in to users' files, for the commands and for the dataset readers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget.data.column_names import is_class_name
from allennlp_budget.data.labels import Labels
from allennlp_budget.data.layout import Layout
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.numbers import weight_of
from allennlp_budget.data.opening import STANDARD_INPUT, Opener
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.other_formats import READ
from allennlp_budget.data.probs import agreeing, probs_of
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL, REGRESSION, Label, Probs
from allennlp_budget.schema.records import WEIGHT, RowPlace
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, PAIR, Row, check_text_size

_COMPOUND = re.compile(r"\w#\w")
_COMPOUNDS = "labels such as a#b kept as one class (for two, give --task multilabel)"
_EMPTY_CELLS = "empty cells taken to mean that no label applies (other texts are for --unlabelled)"


class Dataset:
    """Rows are streamed. `notes` tells of the latest pass over them."""

    def __init__(
        self, name: str, layout: Layout, task: str | None = None, known_labels: tuple[str, ...] = ()
    ) -> None:
        self.name = name
        self._known_labels = known_labels
        self.layout = layout
        self.notes = Notes(layout.unit, layout.remarks)
        columns = layout.columns
        has_only_probs = columns and columns.probs and columns.probs == columns.label
        self._has_codes = bool(columns and columns.label and is_class_name(columns.label))
        self._task = task or (CLASSIFICATION if has_only_probs else None)
        self._has_probs = False
        self._has_weights = False
        """Both are known once `labels` is."""

    @cached_property
    def labels(self) -> Labels:
        rows = () if self.layout.is_published and self._task else self.rows()
        found = ((self.place(number), self._given(number, row)[0]) for number, row in rows)
        labels = Labels(found, self._task, self._has_codes, self._known_labels)
        columns = self.layout.columns
        is_news, self._task = self._task != labels.task, labels.task
        if is_news and labels.task == MULTILABEL and columns and columns.probs:
            return self.labels  # Only now can their probabilities be read.
        return labels

    def place(self, number: int) -> str:
        """Where a row is, for messages: "a.csv, line 3"."""
        return f"{self.name}, {self.layout.unit} {number}"

    def rows(self) -> Numbered:
        """Every row's number and record. Labels are not checked."""
        self.notes = Notes(self.layout.unit, self.layout.remarks)
        for number, record in self.layout.records(self.notes):
            text = record.get("text")
            if not (isinstance(text, str) and 0 < len(text) <= MAX_TEXT_CHARACTERS):
                self._check(number, record)
            yield number, record

    def text_blocks(self) -> Iterator[list[str]]:
        """Give the texts of `rows` with no step in Python for each, if the layout can."""
        assert self.layout.text_blocks is not None
        self.notes = Notes(self.layout.unit)
        first = 1
        for texts in self.layout.text_blocks():
            if not all(texts):
                for number in (at for at, text in enumerate(texts, first) if not text):
                    self._check(number, {"text": ""})
            first += len(texts)
            yield texts

    def texts(self) -> Iterator[Row]:
        """Every row's record. It is an error if there is none."""
        record = None
        for _, record in self.rows():
            yield record
        if record is None:
            raise InputError(f"{self.name}: the file holds no texts")

    def labelled(self, others: list[Row] | None = None, has_places: bool = False) -> Iterator[Row]:
        """The rows that have a label, with that label clean. The rest go to `others`.

        If the data has a teacher's probabilities, each of these rows has `probs`.
        With `has_places`, a row that has no id gets a `RowPlace` as one.
        """
        labels, first, rows = self.labels, None, 0
        for number, record in self.rows():
            rows += 1
            given, probs = self._given(number, record)
            try:
                label, is_respelled = labels.clean(given)
                first = label if first is None else first
                if label is not None and (WEIGHT in record or self._has_weights):
                    record[WEIGHT] = weight_of(record.get(WEIGHT, 1))
                if labels.task == REGRESSION and label and set(label) != set(first or ()):
                    raise InputError(
                        f"expected the targets {shown(list(first or ()))}, not {shown(list(label))}"
                    )
            except InputError as error:
                raise InputError(f"{self.place(number)}: {error}") from None
            if label is None:
                if others is None:
                    self.notes.add("rows without a label left out", number)
                else:
                    others.append(record | {"label": None})
                continue
            if is_respelled:
                self.notes.add("labels joined with one that differs only in case or form", number)
            if isinstance(label, str) and _COMPOUND.search(label):
                self.notes.add(_COMPOUNDS, number)
            if label == () and isinstance(given, str) and not given.strip():
                self.notes.add(_EMPTY_CELLS, number)
            if record.get(WEIGHT) == 0:
                self.notes.add("rows with a weight of 0 left out", number)
                continue
            clean = record | {"label": label}
            clean.pop("probs", None)
            if has_places and clean.get("id") in (None, ""):
                clean["id"] = RowPlace(f"{self.layout.unit} {number}")
            if self._has_probs and labels.task != REGRESSION:
                clean["probs"] = self._agreeing(number, label, probs)
            yield clean
        if not rows:
            raise InputError(f"{self.name}: the file holds no texts")
        if first is None:
            columns, kind = self.layout.columns, self.layout.format
            advice = (
                "if it has some, give --label-column" if columns else f"we read labels from {READ}"
            )
            raise InputError(f"{self.name}: found no labels (it was read as {kind}); {advice}")

    def _given(self, number: int, record: Row) -> tuple[object, dict[object, float] | None]:
        """A row's label and probabilities. Without a label of its own it has the likeliest."""
        label, columns = _label(record), self.layout.columns
        self._has_weights |= WEIGHT in record
        if not (columns and columns.probs and record["probs"] is not None):
            return label, None
        if columns.label == columns.probs or label != label or not str(label).strip():
            label = None
        try:
            probs = probs_of(record["probs"], self._task != MULTILABEL)
        except InputError as error:
            if label is None and self._task is not None:
                raise InputError(f"{self.place(number)}: {error}") from None
            self.notes.add("rows whose probs are no probabilities, and are not used", number)
            return label, None
        self._has_probs |= probs is not None
        if label is None and probs is not None and self._task == MULTILABEL:
            return [name for name, share in probs.items() if share >= 0.5], probs
        return (max(probs, key=probs.__getitem__) if probs and label is None else label), probs

    def _agreeing(self, number: int, label: Label, given: dict[object, float] | None) -> Probs:
        probs: Probs = {}
        for name, share in (given or {}).items():
            with located(self.place(number)):
                usual = self.labels.usual(name)
            probs[usual] = min(1.0, probs.get(usual, 0) + share)
        found = agreeing(label, probs)
        if probs and found != probs:
            self.notes.add("rows whose label overrules their probs", number)
        return found

    def _check(self, number: int, record: Row) -> None:
        texts = [record.get(key) for key in (("text",) if "text" in record else PAIR)]
        for text in texts:
            if not isinstance(text, str):
                raise InputError(f"{self.place(number)}: expected a text, but got {shown(record)}")
            check_text_size(len(text), self.place(number))
        if not any(texts):
            self.notes.add("rows with an empty text", number)


def _label(record: Row) -> object:
    # SNLI and MNLI mark so the pairs on which their annotators did not agree.
    return None if "premise" in record and record.get("label") == "-" else record.get("label")


@contextmanager
def open_dataset(
    place: str, options: ReadOptions, wants_label: bool = True, is_streamed: bool = False
) -> Iterator[Dataset]:
    """`place` is a file, a folder, "-" for standard input, or `FILE!PART`.

    Data that `is_streamed` is never held whole, and so may unpack to any size.
    """
    name = "standard input" if place == STANDARD_INPUT else place
    with TemporaryDirectory(prefix="allennlp-budget-") as folder:
        layout = Opener(options, wants_label, is_streamed, Path(folder)).layout(place, name)
        if options.columns and layout.columns is None:
            raise InputError(
                f"{name}: it was read as {layout.format}, which has no columns to choose"
            )
        yield Dataset(name, layout, options.task, options.known_labels)
