"""The exports of Label Studio, Prodigy and spaCy, whose labels are more than a field."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from allennlp_budget.data.label_sets import Chosen
from allennlp_budget.data.layout import Layout, Table
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.paths import value_at
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import MULTILABEL, REGRESSION
from allennlp_budget.schema.rows import Row

_ANSWERS = "accept", "reject", "ignore"
_CONTROLS = "choices", "taxonomy", "rating", "number"

Rewrite = Callable[[Row, Callable[[str], None]], Row]
"""Takes a row, and a way to note what happened to it."""


def records_layout(table: Table, options: ReadOptions, wants_label: bool, name: str) -> Layout:
    """Of a file whose records may be nested, and so may be one of these exports."""
    own = _with_plain_labels(table, options, name) if wants_label else table
    return own.chosen(options, wants_label, name)


def _with_plain_labels(table: Table, options: ReadOptions, name: str) -> Table:
    """Any other table stays as it is."""
    first = next((row for _, row in table.records(Notes())), {})
    if isinstance(first.get("data"), dict) and isinstance(first.get("annotations"), list):
        return _label_studio(table, options, name)
    is_task = {"_task_hash", "label", "accept"} & first.keys()
    if first.get("answer") in _ANSWERS and is_task and "answer" not in options.label_columns:
        is_asking = options.task == MULTILABEL and "accept" not in first
        return _prodigy_by_text(table) if is_asking else _prodigy(table)
    if _cats(first) is not None and options.task != REGRESSION:
        return _rewritten(table, "spaCy's cats", _with_cats, "cats")
    return table


def _rewritten(table: Table, title: str, rewrite: Rewrite, label: str | None) -> Table:
    def records(notes: Notes) -> Numbered:
        for number, row in table.records(notes):
            yield number, rewrite(row, lambda what, at=number: notes.add(what, at))  # type: ignore[misc]

    return replace(table, format=f"{table.format} of {title}", records=records, label=label)


def _label_studio(table: Table, options: ReadOptions, name: str) -> Table:
    """Each control of the labelling form becomes a column, with what most annotators chose."""
    controls = list(dict.fromkeys(c for _, row in table.records(Notes()) for c in _votes(row)))
    if len(controls) > 1 and not options.label_columns:
        raise InputError(
            f"{name}: the label could be in any of {shown(controls)}; choose with --label-column"
        )

    def rewrite(row: Row, note: Callable[[str], None]) -> Row:
        is_done = any(not each.get("was_cancelled") for each in _objects(row.get("annotations")))
        found: Row = {control: [] if is_done else None for control in controls}
        for control, votes in _votes(row).items():
            (best, most), *others = votes.most_common()
            is_tied = bool(others) and others[0][1] == most
            if others and control in (options.label_columns or controls):
                note(f"rows whose annotators {'tie' if is_tied else 'disagree; most decide'}")
            found[control] = None if is_tied else json.loads(best)
        # Its other fields are about the task, and would pass for labels.
        asked = {each.partition(".")[0] for each in options.columns}
        return {key: row[key] for key in row if key in {"id", "data", *asked}} | found

    return _rewritten(table, "Label Studio", rewrite, controls[0] if controls else None)


def _votes(row: Row) -> dict[str, Counter[str]]:
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for annotation in _objects(row.get("annotations")):
        for result in () if annotation.get("was_cancelled") else _objects(annotation.get("result")):
            kind = str(result.get("type", "choices"))
            if kind in _CONTROLS and (value := value_at(result, f"value.{kind}")) is not None:
                if isinstance(value, list):  # A taxonomy gives each choice as a path.
                    value = sorted(
                        "/".join(map(str, e)) if type(e) is list else str(e) for e in value
                    )
                found[str(result.get("from_name", kind))][json.dumps(value)] += 1
    return found


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _prodigy(table: Table) -> Table:
    """If every row asks about one label, the answer is the class."""
    asked = {str(row.get("accept", row.get("label"))) for _, row in table.records(Notes())}

    def rewrite(row: Row, note: Callable[[str], None]) -> Row:
        answer, label = row.get("answer"), row.get("accept", row.get("label"))
        if len(asked) == 1 and "accept" not in row and answer != "ignore":
            label = answer
        elif answer in _ANSWERS[1:]:
            note(f'rows with the answer "{answer}", whose label is not used')
            label = None
        return row | {"label": label}

    return _rewritten(table, "Prodigy", rewrite, "label")


def _prodigy_by_text(table: Table) -> Table:
    """Each row asks about one label. A text has those that were accepted for it."""

    def records(notes: Notes) -> Numbered:
        texts: dict[str, tuple[int, Row]] = {}
        for number, row in table.records(notes):
            if row.get("answer") == "ignore":
                notes.add('rows with the answer "ignore" left out', number)
                continue
            key = str(row.get("text", number))
            first = texts.setdefault(key, (number, row | {"label": []}))[1]
            first["label"] += [row.get("label")] * (row.get("answer") == "accept")
        yield from texts.values()

    return replace(table, format=f"{table.format} of Prodigy", records=records, label="label")


def _cats(row: Row) -> Row | None:
    """In a record, or in spaCy's pair of a text and its annotations."""
    found = row.get("cats", value_at(row, "2.cats"))
    is_scores = isinstance(found, dict) and all(isinstance(e, int | float) for e in found.values())
    return found if is_scores else None


def _with_cats(row: Row, _: Callable[[str], None]) -> Row:
    cats = _cats(row) or {}
    labels = [name for name, score in cats.items() if score >= 0.5]
    if len(cats) == 1:
        labels = labels or [f"not {name}" for name in cats]
    elif not labels and abs(sum(cats.values()) - 1) < 0.01:  # One label's probabilities.
        labels = [max(cats, key=cats.__getitem__)]
    return row | {"cats": Chosen(labels) if cats else None}
