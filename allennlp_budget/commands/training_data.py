"""All the files that `train` is given, as one set of texts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from msgspec import structs

from allennlp_budget.commands.console import described, say, say_notes
from allennlp_budget.data.columns import Columns
from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.labels import CLASSIFICATION, Label, label_key
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks import Task, task_over


def read_training_data(
    places: Sequence[str], options: ReadOptions, needs_labels: bool, keeps_others: bool
) -> tuple[Task, list[Record], list[Record], ColumnNames]:
    """The task, the labelled rows, with `keeps_others` the rest, and the first columns' names.

    If no row has a label and none need have, all count as labelled. The first file that has labels
    settles the task, and the first spelling of a label holds in every file.
    """
    labelled: list[Record] = []
    others: list[Record] = []
    for place in places:
        with open_dataset(place, options) as dataset:
            say(described(dataset))
            if options.remembered == NO_NAMES:
                options = replace(options, remembered=_names_in(dataset.layout.columns))
            rest: list[Row] = []
            own = []
            if dataset.labels.count or (needs_labels and not (keeps_others and len(places) > 1)):
                own = list(map(Record.of, dataset.labelled(rest if keeps_others else None)))
                known = (*options.known_labels, *dataset.labels.names)
                options = replace(options, task=dataset.labels.task, known_labels=known)
            else:
                rest = [each | {"label": None} for each in dataset.texts()]
            say_notes(dataset)
            _check_alike(place, (own or [Record.of(rest[0])])[0], labelled or others)
            labelled += own
            others += map(Record.of, rest)
    if not labelled and needs_labels:
        raise InputError(f"found no labels in {shown(list(places))}; give --label-column")
    if labelled and others and not keeps_others:
        say(f"{len(others):,} rows without a label are left out")
    records = _respelled(labelled) or others
    task = task_over(options.task or CLASSIFICATION, records)
    return (
        task,
        records,
        _with_text(others) if labelled and keeps_others else [],
        options.remembered,
    )


def read_unlabelled(places: Sequence[str], options: ReadOptions, like: Record) -> list[Record]:
    found: list[Record] = []
    for place in places:
        with open_dataset(place, replace(options, label_columns=()), wants_label=False) as dataset:
            say(described(dataset))
            own = [Record.of(each | {"label": None}) for each in dataset.texts()]
            say_notes(dataset)
            _check_alike(place, own[0], [like])
            found += own
    return _with_text(found)


def _names_in(columns: Columns | None) -> ColumnNames:
    """A column's number is no name, and a pair's or probabilities' names are always found."""
    if columns is None:
        return NO_NAMES
    texts, labels = (
        () if any(map(str.isdecimal, own)) else own for own in (columns.texts, columns.labels)
    )
    is_usual = labels in (("label",), (columns.probs,))
    return ColumnNames(() if columns.is_pair else texts, () if is_usual else labels)


def _with_text(records: list[Record]) -> list[Record]:
    """A row with neither text nor label teaches nothing. Its file's notes have counted it."""
    return [each for each in records if any(each.texts)]


def _check_alike(place: str, record: Record, earlier: Sequence[Record]) -> None:
    for first in earlier[:1]:
        if len(first.texts) != len(record.texts):
            kinds = "single texts", "pairs"
            raise InputError(
                f"{place}: it has {kinds[len(record.texts) - 1]}, but the data before it has "
                f"{kinds[len(first.texts) - 1]}"
            )
        wanted, found = first.label, record.label
        if isinstance(wanted, dict) and isinstance(found, dict) and set(wanted) != set(found):
            raise InputError(
                f"{place}: expected the targets {shown(list(wanted))}, not {shown(list(found))}"
            )


def _respelled(records: list[Record]) -> list[Record]:
    if not records or isinstance(records[0].label, dict):
        return records
    firsts: dict[str, str] = {}

    @cache
    def usual(name: str) -> str:
        return firsts.setdefault(label_key(name), name)

    def respelled(label: Any) -> Label:
        return usual(label) if isinstance(label, str) else tuple(sorted(map(usual, label)))

    return [
        structs.replace(
            each,
            label=respelled(each.label),
            probs=each.probs and {usual(name): share for name, share in each.probs.items()},
        )
        for each in records
    ]
