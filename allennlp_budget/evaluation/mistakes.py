"""The mistakes of which a model is surest. Often it is the label that is wrong."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from allennlp_budget.evaluation.evaluator import Evaluator, Measurement
from allennlp_budget.inference.marking import strong_evidence
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.tasks import Task

_EVIDENCE_WORDS = 5


@dataclass(frozen=True)
class Mistake:
    row: int
    """Its place among the labelled texts, from 0."""
    id: Any
    texts: tuple[str, ...]
    truth: str
    answer: str
    confidence: float | None
    """In the surest label that it should not have given, if it gave one."""
    labels: set[str]
    """Those that it got wrong, either way."""
    prediction: Prediction

    @property
    def strong_spans(self) -> list[Any]:
        return strong_evidence(self.prediction)

    @property
    def evidence(self) -> list[str]:
        sides = zip(self.texts, self.strong_spans, strict=True)
        words = [(weight, text[start:end]) for text, own in sides for start, end, weight in own]
        return [word for _, word in sorted(words, reverse=True)[:_EVIDENCE_WORDS]]


def mistakes_in(
    evaluator: Evaluator, measured: Measurement, most: int, for_each_label: int = 0
) -> tuple[list[Mistake], int]:
    """The surest, and then so many for each label; and how many texts it gets wrong in all.

    A regression's are its largest errors.
    """
    task, records = evaluator.engine.task, evaluator.records
    wrong, sureness = [set[str]()] * len(records), measured.measures
    if task.has_classes:
        wrong, sureness = _by_class(evaluator, measured)
    rows = [row for row in (-sureness).argsort(kind="stable").tolist() if sureness[row] > 0]
    chosen, counts = list[int](), Counter[str]()
    for place, row in enumerate(rows):
        is_wanted = any(counts[each] < for_each_label for each in wrong[row])
        if place < most or (is_wanted and len(chosen) < most * (1 + for_each_label)):
            chosen.append(row)
            counts.update(wrong[row])

    def is_claim(row: int) -> bool:
        return not wrong[row].isdisjoint(task.classes_of(measured.given[row]))

    settings = replace(measured.settings, explain=True)
    predictions = evaluator.engine.predict([records[row] for row in chosen], settings)
    return [
        Mistake(
            *(evaluator.places[row], records[row].id, records[row].texts),
            in_words(task.spelled(records[row].label)),
            *(in_words(measured.given[row]), float(sureness[row]) if is_claim(row) else None),
            *(wrong[row], prediction),
        )
        for row, prediction in zip(chosen, predictions, strict=True)
    ], len(rows)


def in_words(label: Any) -> str:
    """A label, several, or a regression's values."""
    if isinstance(label, dict):
        return ", ".join(f"{name} " * (len(label) > 1) + f"{e:.4g}" for name, e in label.items())
    if isinstance(label, list | tuple):
        return ", ".join(label) or "no label"
    return f"{label:.4g}" if isinstance(label, float) else str(label)


def answer_of(task: Task, prediction: Prediction) -> str:
    return in_words(getattr(prediction, task.answer_field))


def _by_class(evaluator: Evaluator, measured: Measurement) -> tuple[list[set[str]], Any]:
    task = evaluator.engine.task.of_classes
    probs, columns = task.probs(measured.logits), {n: at for at, n in enumerate(task.names)}
    wrong, sureness = [], np.zeros(len(probs))
    for row, (truth, given) in enumerate(zip(evaluator.outcomes, measured.given, strict=True)):
        answer = task.classes_of(given)
        wrong.append(truth ^ answer)
        shares = [probs[row, columns[each]] for each in answer - truth]
        # A label that is only missed comes after all those that are given wrongly.
        sureness[row] = max(shares, default=1e-9 * len(wrong[-1]) * (not task.is_exclusive))
    return wrong, sureness
