"""A model on labelled texts, at any setting of its dials."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.scores import label_scores, value_scores
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import predict_lines
from allennlp_budget.schema.labels import REGRESSION, known_spelling
from allennlp_budget.schema.records import SETTINGS, Record

BUDGETS = 0.05, *(tenths / 10 for tenths in range(1, 11))


@dataclass(frozen=True)
class Outcome:
    figures: Record
    errors: NDArray[np.float64]
    """For each text, 1 if its label was missed, or its squared error."""


class Evaluator:
    def __init__(self, engine: Engine, records: Sequence[Record]) -> None:
        self.engine = engine
        self.lines = [{k: v for k, v in each.items() if k not in SETTINGS} for each in records]
        self.truths: list[Any] = [record["label"] for record in records]
        self.unseen: Counter[str] = Counter()
        known = engine.answers.names
        if engine.task != REGRESSION:
            spelling = {label: known_spelling(label, known) for label in set(self.truths)}
            self.truths = [spelling[label] for label in self.truths]
            self.unseen.update(label for label in self.truths if label not in known)
        elif set(self.truths[0]) != set(known) and len(known) + len(self.truths[0]) > 2:
            raise InputError(
                f"the model's targets are {shown(known)}, not {shown(list(self.truths[0]))}"
            )
        engine.predict(self.lines[:32], {})  # The first call is slow, and should not be timed.

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def unseen_note(self) -> str:
        return (
            f"{self.unseen.total():,} texts have a label that training never saw, and count as "
            f"errors: {shown(list(self.unseen))}"
        )

    def at(self, **settings: object) -> Outcome:
        answers, stages, words_read = [], [], 0
        key = "value" if self.engine.task == REGRESSION else "label"
        start = time.perf_counter()
        for output in predict_lines(self.engine, self.lines, settings, with_spans=False):
            answers.append(output[key])
            stages.append(output.get("stage"))
            words_read += output["words_read"]
        seconds = time.perf_counter() - start
        pairs = zip(answers, self.truths, strict=True)
        if key == "value":
            errors = np.array([_squared_error(*pair) for pair in pairs])
            scores = value_scores(errors)
        else:
            errors = np.array([answer != truth for answer, truth in pairs], np.float64)
            scores = label_scores(self.truths, answers)
        cost = {"words_read": words_read / len(self), "texts_per_second": len(self) / seconds}
        if self.engine.cascade and stages[0]:
            names = [stage.name for stage in self.engine.cascade.stages]
            scores["stages"] = {name: stages.count(name) / len(self) for name in names}
        return Outcome(scores | cost, errors)


def _squared_error(answer: float | dict[str, float], truth: dict[str, float]) -> float:
    if not isinstance(answer, dict):
        return (answer - next(iter(truth.values()))) ** 2
    return sum((answer[name] - value) ** 2 for name, value in truth.items()) / len(truth)
