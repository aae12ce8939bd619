"""A model on labelled texts, at any setting of its dials."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import predictions_for
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.task import Codes, Measures

BUDGETS = 0.05, *(tenths / 10 for tenths in range(1, 11))
_DROPS = 0, 0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 100


@dataclass(frozen=True)
class Measurement:
    figures: Row
    """One of `evaluate --json`'s budgets."""
    measures: Measures
    answers: Codes
    """The likeliest, even where the model abstains."""
    is_given: NDArray[np.bool_]


class Evaluator:
    def __init__(self, engine: Engine, records: Sequence[Record]) -> None:
        self.engine, self.records = engine, records
        labels = [record.label for record in records]
        self.truths, self.unseen = engine.task.codes(labels), engine.task.unseen(labels)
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
        task, given, guesses = self.engine.task, [], []
        stages, words_read, start = Counter[str | None](), 0, time.perf_counter()
        for prediction in predictions_for(self.engine, self.records, settings, with_spans=False):
            given.append(answer := getattr(prediction, task.answer_field))
            if answer is None and (probs := prediction.probs):
                answer = max(probs, key=probs.__getitem__)
            guesses.append(answer)
            stages[prediction.stage] += 1
            words_read += prediction.words_read
        seconds, answers = time.perf_counter() - start, task.codes(guesses)
        figures = {"budget": settings.budget} | task.scores(answers, self.truths)
        if settings.budget == AUTO:
            names = [step.stage.name for step in self.engine.cascade(settings).policy]
            figures["stages"] = {name: stages[name] / len(self) for name in names}
        figures |= {"words_read": words_read / len(self), "texts_per_second": len(self) / seconds}
        measures, is_given = (
            task.measure(answers, self.truths),
            np.array([e is not None for e in given]),
        )
        if settings.max_error is not None:
            wrong = 1 - measures[is_given]
            figures |= {"answered": is_given.mean(), "error": wrong.sum() / max(1, len(wrong))}
        return Measurement(figures, measures, answers, is_given)

    def frontier(self) -> list[Row]:
        """Its policies at some round drops, each under its own bound."""
        own = self.engine.frontier
        if own is None or not own.holds_at(self.engine.dials):
            return []
        bounds = sorted({own.within(drop).max_drop for drop in (own.usual_drop, *_DROPS)})
        found = [self.at(Settings(max_drop=each)).figures for each in bounds]
        return [
            {"max_drop": bound} | {k: each[k] for k in ("accuracy", "texts_per_second", "stages")}
            for bound, each in zip(bounds, found, strict=True)
        ]


def model_labelled(engine: Engine, records: Sequence[Record]) -> list[Record]:
    """With its answers for the whole texts."""
    answers = zip(records, predictions_for(engine, records, Settings(1), False), strict=True)
    return [Record(each.texts, own.label, phrases=each.phrases) for each, own in answers]
