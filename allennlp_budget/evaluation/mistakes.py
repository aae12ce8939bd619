"""The mistakes of which a model is surest. Often it is the label that is wrong."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from allennlp_budget.evaluation.evaluator import Evaluator, Measurement
from allennlp_budget.inference.marking import strong_evidence
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import RowPlace
from allennlp_budget.schema.tasks import Task

_EVIDENCE_WORDS = 5


@dataclass(frozen=True)
class Mistake:
    id: Any
    texts: tuple[str, ...]
    truth: str
    answer: str
    confidence: float | None
    """In the surest label that it should not have given, if it gave one."""
    missed: set[str]
    """The text's labels that it did not give."""
    wrongly_given: set[str]
    prediction: Prediction

    @property
    def place(self) -> str:
        """Where its file has it."""
        if isinstance(self.id, RowPlace):
            return self.id[:1].upper() + self.id[1:]
        return "" if self.id is UNSET else f"Id {str(self.id)[:80]}"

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
    """Give the surest mistakes, and how many texts it gets wrong in all.

    With `for_each_label`, each label also gets so many, and each of its commonest confusions one.
    A regression's mistakes are its largest errors.
    """
    task, records = evaluator.engine.task, evaluator.records
    wrong, sureness = [set[str]()] * len(records), measured.measures
    if task.has_classes:
        wrong, sureness = _by_class(evaluator, measured)
    rows = [row for row in (-sureness).argsort(kind="stable").tolist() if sureness[row] > 0]
    given = list(map(task.classes_of, measured.given))
    pairs = [list(product(own - given[row], own & given[row])) for row, own in enumerate(wrong)]
    lacking = _commonest_confusions(pairs) if for_each_label else set()
    chosen, counts = list[int](), Counter[str]()
    for place, row in enumerate(rows):
        is_wanted = any(counts[each] < for_each_label for each in wrong[row])
        has_room = len(chosen) < most * (1 + for_each_label)
        if place < most or (is_wanted and has_room) or not lacking.isdisjoint(pairs[row]):
            chosen.append(row)
            counts.update(wrong[row])
            lacking.difference_update(pairs[row])

    def is_claim(row: int) -> bool:
        return not wrong[row].isdisjoint(given[row])

    settings = replace(measured.settings, explain=True)
    predictions = evaluator.engine.predict([records[row] for row in chosen], settings)
    return [
        Mistake(
            id=records[row].id,
            texts=records[row].texts,
            truth=in_words(task.spelled(records[row].label)),
            answer=in_words(measured.given[row]),
            confidence=float(sureness[row]) if is_claim(row) else None,
            missed=wrong[row] - given[row],
            wrongly_given=wrong[row] & given[row],
            prediction=prediction,
        )
        for row, prediction in zip(chosen, predictions, strict=True)
    ], len(rows)


def _commonest_confusions(pairs: list[list[tuple[str, str]]]) -> set[tuple[str, str]]:
    """Give the first that a table of confusions has for each true label, and for each answer."""
    counts = Counter(chain.from_iterable(pairs))
    rarest_first = sorted(counts, key=lambda pair: (-counts[pair], pair))[::-1]
    return {pair for side in (0, 1) for pair in {e[side]: e for e in rarest_first}.values()}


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
