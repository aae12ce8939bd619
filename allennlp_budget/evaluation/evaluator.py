"""A model on labelled texts, at any setting of its dials."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp_budget.errors import shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import predictions_for
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.task import Measures

BUDGETS = 0.05, *(tenths / 10 for tenths in range(1, 11))


@dataclass(frozen=True)
class Measurement:
    figures: Row
    """One of `evaluate --json`'s budgets."""
    measures: Measures


class Evaluator:
    def __init__(self, engine: Engine, records: Sequence[Record]) -> None:
        self.engine, self.records = engine, records
        labels = [record.label for record in records]
        self._truths, self.unseen = engine.task.codes(labels), engine.task.unseen(labels)
        engine.predict(records[:32])  # The first call is slow, and should not be timed.

    def __len__(self) -> int:
        return len(self.records)

    @property
    def unseen_note(self) -> str:
        return (
            f"{self.unseen.total():,} texts have a label that training never saw, and count as "
            f"errors: {shown(list(self.unseen))}"
        )

    def at(self, settings: Settings) -> Measurement:
        task, given, stages, words_read = self.engine.task, [], Counter[str | None](), 0
        start = time.perf_counter()
        for prediction in predictions_for(self.engine, self.records, settings, with_spans=False):
            given.append(getattr(prediction, task.answer_field))
            stages[prediction.stage] += 1
            words_read += prediction.words_read
        seconds, answers = time.perf_counter() - start, task.codes(given)
        figures = {"budget": settings.budget} | task.scores(answers, self._truths)
        if settings.budget == AUTO:
            names = [step.stage.name for step in self.engine.auto or ()]
            figures["stages"] = {name: stages[name] / len(self) for name in names}
        figures |= {"words_read": words_read / len(self), "texts_per_second": len(self) / seconds}
        return Measurement(figures, task.measure(answers, self._truths))
