"""The labels in the exports of Label Studio, Argilla, doccano, Prodigy and spaCy."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from allennlp_budget.data.label_sets import Chosen
from allennlp_budget.data.layout import SAMPLE_ROWS, Layout, Table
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
Answers = Iterator[tuple[str, Any]]
"""A question of the labelling form and one annotator's answer to it, for each that a row has."""


def records_layout(table: Table, options: ReadOptions, wants_label: bool, name: str) -> Layout:
    """Choose a table's columns. If its records are nested, it may be one of these exports."""
    own = _with_plain_labels(table, options, name) if wants_label and table.is_nested else table
    return own.chosen(options, wants_label, name)


def _with_plain_labels(table: Table, options: ReadOptions, name: str) -> Table:
    """Any other table stays as it is."""
    first = next((row for _, row in table.records(Notes())), {})
    if isinstance(first.get("data"), dict) and isinstance(first.get("annotations"), list):
        return _by_votes(table, "Label Studio", "data", _label_studio_answers, options, name)
    if isinstance(first.get("fields"), dict) and isinstance(first.get("responses"), dict):
        return _by_votes(table, "Argilla", "fields", _argilla_answers, options, name)
    if isinstance(first.get("annotations"), list) and "text" in first and "label" not in first:
        rows = (row for _, row in islice(table.records(Notes()), SAMPLE_ROWS))
        if any(any(_doccano_answers(row)) for row in rows):
            return _by_votes(table, "doccano", "text", _doccano_answers, options, name)
    is_task = {"_task_hash", "label", "accept"} & first.keys()
    if first.get("answer") in _ANSWERS and is_task and "answer" not in options.label_columns:
        is_asking = options.task == MULTILABEL and "accept" not in first
        return _prodigy_by_text(table) if is_asking else _prodigy(table)
    if _cats(first) is not None and options.task != REGRESSION:
        names = {name for _, row in table.records(Notes()) for name in _cats(row) or ()}
        return _rewritten(table, "spaCy's cats", partial(_with_cats, len(names)), "cats")
    return table


def _rewritten(table: Table, title: str, rewrite: Rewrite, label: str | None) -> Table:
    def records(notes: Notes) -> Numbered:
        for number, row in table.records(notes):
            yield number, rewrite(row, lambda what, at=number: notes.add(what, at))  # type: ignore[misc]

    return replace(table, format=f"{table.format} of {title}", records=records, label=label)


def _by_votes(
    table: Table,
    tool: str,
    texts_key: str,
    answers_in: Callable[[Row], Answers],
    options: ReadOptions,
    name: str,
) -> Table:
    """Each question of the labelling form becomes a column, with what most annotators chose."""

    def votes_in(row: Row) -> dict[str, Counter[str]]:
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for question, answer in answers_in(row):
            found[question][
                json.dumps(sorted(answer, key=str) if type(answer) is list else answer)
            ] += 1
        return found

    controls = list(dict.fromkeys(c for _, row in table.records(Notes()) for c in votes_in(row)))
    given = tuple(each.removeprefix("responses.") for each in options.label_columns)
    if len(controls) > 1 and not options.label_columns:
        raise InputError(
            f"{name}: the label could be in any of {shown(controls)}; choose with --label-column"
        )

    def rewrite(row: Row, note: Callable[[str], None]) -> Row:
        is_done = any(not each.get("was_cancelled") for each in _objects(row.get("annotations")))
        found: Row = {control: [] if is_done else None for control in controls}
        for control, votes in votes_in(row).items():
            (best, most), *others = votes.most_common()
            is_tied = bool(others) and others[0][1] == most
            if others and control in (given or controls):
                note(f"rows whose annotators {'tie' if is_tied else 'disagree; most decide'}")
            found[control] = None if is_tied else json.loads(best)
        # Its other fields are about the task, and would pass for labels.
        asked = {each.partition(".")[0] for each in options.columns}
        kept = {key: row[key] for key in row if key in {"id", texts_key, *asked}}
        return (
            kept
            | found
            | {e: found[c] for e, c in zip(options.label_columns, given, strict=True) if c in found}
        )

    return _rewritten(table, tool, rewrite, controls[0] if controls else None)


def _label_studio_answers(row: Row) -> Answers:
    for annotation in _objects(row.get("annotations")):
        for result in () if annotation.get("was_cancelled") else _objects(annotation.get("result")):
            kind = str(result.get("type", "choices"))
            if kind in _CONTROLS and (value := value_at(result, f"value.{kind}")) is not None:
                if isinstance(value, list):  # A taxonomy gives each choice as a path.
                    value = ["/".join(map(str, e)) if type(e) is list else str(e) for e in value]
                yield str(result.get("from_name", kind)), value


def _argilla_answers(row: Row) -> Answers:
    """A suggestion is a model's, and a draft or a discarded response is no answer."""
    responses = row.get("responses")
    for question, given in responses.items() if isinstance(responses, dict) else ():
        for response in _objects(given):
            is_submitted = response.get("status", "submitted") in ("submitted", None)
            if is_submitted and response.get("value") is not None:
                yield question, response["value"]


def _doccano_answers(row: Row) -> Answers:
    """An annotation with offsets marks a span, and is no label of the text."""
    labels_of_user = defaultdict(list)
    for annotation in _objects(row.get("annotations")):
        if "label" in annotation and annotation.keys().isdisjoint(["start", "start_offset"]):
            labels_of_user[str(annotation.get("user"))].append(annotation["label"])
    return (("label", labels) for labels in labels_of_user.values())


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


def _with_cats(categories: int, row: Row, note: Callable[[str], None]) -> Row:
    """`categories` is how many the whole file has."""
    cats = _cats(row) or {}
    if 0 < len(cats) < categories:
        note("rows that lack some categories, which are taken not to apply")
    labels = [name for name, score in cats.items() if score >= 0.5]
    if categories == 1:
        labels = labels or [f"not {name}" for name in cats]
    elif not labels and abs(sum(cats.values()) - 1) < 0.01:  # One label's probabilities.
        labels = [max(cats, key=cats.__getitem__)]
    return row | {"cats": Chosen(labels) if cats else None}
