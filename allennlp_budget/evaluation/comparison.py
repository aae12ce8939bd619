"""A new model against an old one, text by text, on texts that neither was trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtr

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.by_label import by_label
from allennlp_budget.evaluation.promises.bounds import upper_drop
from allennlp_budget.evaluation.seen import check_enough_new, new_rows
from allennlp_budget.inference.abstention import RISK
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import predictions_for
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.task import Z_95, Codes

_LABELS_SHOWN = 10


def check_comparable(new: Task, old: Task) -> None:
    kinds = [task.kind + " of pairs" * task.pairs for task in (new, old)]
    if kinds[0] != kinds[1]:
        raise InputError(f"it was trained for {kinds[1]}, and the new model for {kinds[0]}")
    if not new.has_classes and (new.names[1:] or old.names[1:]) and {*new.names} != {*old.names}:
        raise InputError(f"its targets are {shown(old.names)}, and not {shown(new.names)}")


def comparison(new: Engine, old: Engine, given: Sequence[Record]) -> Row:
    """Give `evaluate --json`'s `against`. Both models read every word."""
    records = [given[row] for row in new_rows(given, new.seen)]
    records = [records[row] for row in new_rows(records, old.seen)]
    check_enough_new(len(records), len(given) - len(records))
    labels = [record.label for record in records]
    task = _common_task(new.task, old.task)
    answers = [_answers(engine, records) for engine in (new, old)]
    truths = task.codes(labels)
    codes = [_answer_codes(task, each) for each in answers]
    measures = [task.measure(each, truths) for each in codes]
    errors = [_errors(task, each, truths) for each in codes]
    distinct = len({fingerprint(record.texts) for record in records})
    gaps = measures[0] - measures[1]
    found: Row = {
        "rows": len(records),
        "seen": len(given) - len(records),
        "metric": task.metric,
        "new": float(measures[0].mean()),
        "old": float(measures[1].mean()),
        "won": int((errors[0] < errors[1]).sum()),
        "lost": int((errors[0] > errors[1]).sum()),
        "difference": float(gaps.mean()),
        "interval": _interval(task, gaps, distinct),
    }
    if task.has_classes:
        old_names = {known_spelling(name, task.names) for name in old.task.names}
        found["only_new"] = sorted(set(new.task.names) - old_names)
        found["only_old"] = sorted(old_names - set(new.task.names))
        found["labels"] = _changed_labels(task, labels, answers, distinct / len(records))
    return found | {"verdict": _verdict(task, found)}


def _common_task(new: Task, old: Task) -> Task:
    """Give the task with both models' labels, in the new one's spelling."""
    if not new.has_classes:
        return new
    names = {*new.names, *(known_spelling(name, new.names) for name in old.names)}
    return type(new)(sorted(names))


def _answers(engine: Engine, records: Sequence[Record]) -> list[Any]:
    predictions = predictions_for(engine, records, Settings(1), with_spans=False)
    return [getattr(each, engine.task.answer_field) for each in predictions]


def _answer_codes(task: Task, answers: list[Any]) -> Codes:
    codes = task.codes(answers)
    return codes > 0 if task.has_classes and not task.of_classes.is_exclusive else codes


def _errors(task: Task, answers: Codes, truths: Codes) -> Codes:
    """Give each text's number of wrong and missing labels, or its squared error."""
    if not task.has_classes:
        return task.measure(answers, truths)
    return np.asarray((task.of_classes.one_hot(answers) != task.of_classes.one_hot(truths)).sum(1))


def _interval(task: Task, gaps: Codes, distinct: int) -> list[float]:
    """Give the 95% interval of the mean gap. Copies of a text count once."""
    if task.has_classes and task.of_classes.is_exclusive:
        won, lost = (float((gaps == each).mean()) * distinct for each in (1, -1))
        most_lost = upper_drop(lost, won, distinct, RISK / 2)
        return [-float(most_lost), float(upper_drop(won, lost, distinct, RISK / 2))]
    # Texts on which the two agree cannot show that they always do.
    margin = Z_95 * float(gaps.std()) / distinct**0.5 + task.has_classes / distinct
    return [float(gaps.mean()) - margin, float(gaps.mean()) + margin]


def _changed_labels(
    task: Task, labels: list[Any], answers: list[list[Any]], share: float
) -> list[Row]:
    """Give the labels with the largest net change in mistakes. `share` of the rows are distinct."""
    truths, new, old = (task.of_classes.outcomes(each) for each in (labels, *answers))
    figures = [by_label(truths, each)["labels"] for each in (new, old)]
    counts: dict[str, list[int]] = {}
    for truth, by_new, by_old in zip(truths, new, old, strict=True):
        for name in by_new ^ by_old:
            # Its texts that only the new model finds, or only the old; then false alarms likewise.
            counts.setdefault(name, [0] * 4)[2 * (name not in truth) + (name in by_old)] += 1
    rows = []
    for name, (found, missed, alarms, cleared) in counts.items():
        chance = bdtr(round(share * found), round(share * (found + missed)), 0.5)
        row: Row = {"label": name, "won": found + cleared, "lost": missed + alarms}
        for side, own in zip(("new", "old"), figures, strict=True):
            row |= {f"{side}_{key}": own.get(name, {}).get(key, 0.0) for key in ("recall", "f1")}
        rows.append(row | {"is_missed_more": bool(chance < RISK / len(task.names))})
    rows.sort(
        key=lambda row: (-row["is_missed_more"], -abs(row["won"] - row["lost"]), row["label"])
    )
    return rows[: max(_LABELS_SHOWN, sum(row["is_missed_more"] for row in rows))]


def _verdict(task: Task, found: Row) -> str:
    low, high = (
        found["interval"] if task.has_classes else [-each for each in found["interval"][::-1]]
    )

    def size(value: float) -> str:
        return f"{100 * abs(value):.1f} points" if task.has_classes else f"{abs(value):.3g} of MSE"

    if low > 0:
        verdict = f"The new model is better, by {size(low).split()[0]} to {size(high)}."
    elif high < 0:
        verdict = f"The new model is worse, by {size(high).split()[0]} to {size(low)}."
    else:
        verdict = (
            f"These texts cannot tell which is better: the new model may lose up to {size(low)}, "
            f"or gain up to {size(high)}."
        )
    if missed := [row["label"] for row in found.get("labels", ()) if row["is_missed_more"]]:
        verdict += f" It clearly misses more of {shown(missed)}."
    if found.get("only_old"):
        verdict += f" It can no longer answer {shown(found['only_old'])}."
    return verdict
