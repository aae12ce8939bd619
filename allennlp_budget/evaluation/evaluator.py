"""A model on labelled texts, at any setting of its dials."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.core.parts import LINEAR
from allennlp_budget.errors import shown
from allennlp_budget.evaluation.by_label import by_label
from allennlp_budget.evaluation.promise_costs import cost_of_promise
from allennlp_budget.evaluation.seen import check_enough_new, new_rows
from allennlp_budget.evaluation.timing import Job, Speed, speeds
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import predictions_for
from allennlp_budget.schema.prediction import Prediction, logits_behind
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.task import Logits, Measures

BUDGETS = 0.05, *(tenths / 10 for tenths in range(1, 11))
_SPEED = "texts_per_second"
_DROPS = 0, 0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 100


@dataclass(frozen=True)
class Trial:
    settings: Settings
    figures: Row
    """One of `evaluate --json`'s budgets."""
    measures: Measures
    speed: Speed = Speed(0, 0, 0)  # noqa: RUF009
    """Once it has been timed."""


@dataclass(frozen=True)
class Measurement:
    settings: Settings
    figures: Row
    measures: Measures
    logits: Logits
    given: list[Any]
    """Each text's `label`, `labels` or `value`."""

    def trial(self) -> Trial:
        """What is small enough to keep for every setting."""
        return Trial(self.settings, self.figures, self.measures)


class Evaluator:
    """It measures on those of the given records whose texts training did not see."""

    def __init__(self, engine: Engine, given: Sequence[Record]) -> None:
        self.engine = engine
        self.records = records = [given[row] for row in new_rows(given, engine.seen)]
        self.seen = len(given) - len(records)
        check_enough_new(len(records), self.seen)
        self.distinct = len({fingerprint(record.texts) for record in records})
        labels = [record.label for record in records]
        self.truths, self.unseen = engine.task.codes(labels), engine.task.unseen(labels)
        self._logits_by_policy: dict[str, Logits] = {}
        engine.predict(records[:32])  # The first call is slow, and should not be timed.

    def __len__(self) -> int:
        return len(self.records)

    @property
    def seen_note(self) -> str:
        if self.seen == 1:
            return "1 row is left out, since training saw its text"
        return f"{self.seen:,} rows are left out, since training saw their texts"

    @property
    def unseen_note(self) -> str:
        count = sum(not own.isdisjoint(self.unseen) for own in self.outcomes)
        return (
            f"{count:,} texts have a label that training never saw, and count as "
            f"errors: {shown(list(self.unseen))}"
        )

    def at(self, settings: Settings) -> Measurement:
        task, start = self.engine.task, time.perf_counter()
        predictions, given = self._answers(settings, self.records)
        seconds, logits = time.perf_counter() - start, np.array([*map(logits_behind, predictions)])
        cascade = self.engine.cascade(settings)
        stages = Counter(each.stage for each in predictions)
        answers = task.answers(cascade.favoured(logits))
        figures = {"budget": settings.budget} | task.scores(answers, self.truths, self.distinct)
        figures |= task.further_scores(logits, self.truths)
        names = [step.stage.name for step in cascade.policy]
        if settings.budget == AUTO:
            figures["stages"] = {name: stages[name] / len(self) for name in names}
        # Under auto a prediction counts what a network read. The linear stage reads every word.
        reads_all = LINEAR in names
        counts = map(attrgetter("words_total" if reads_all else "words_read"), predictions)
        figures["words_read"] = sum(counts) / len(self)
        figures[_SPEED] = len(self) / seconds
        figures |= cost_of_promise(cascade, task, logits, self.truths)
        return Measurement(settings, figures, task.measure(answers, self.truths), logits, given)

    def under(self, promise: Settings) -> Row:
        """Give what a `max_error` or a `min_recall` costs. A policy reads the texts only once."""
        cascade = self.engine.cascade(promise)
        key = repr([(step.stage.name, step.weights, step.threshold) for step in cascade.policy])
        if key not in self._logits_by_policy:
            self._logits_by_policy[key] = self.at(promise).logits
        return cost_of_promise(cascade, self.engine.task, self._logits_by_policy[key], self.truths)

    @cached_property
    def outcomes(self) -> list[set[str]]:
        """Each text's true classes."""
        return self.engine.task.of_classes.outcomes([each.label for each in self.records])

    def by_label(self, measured: Measurement) -> Row:
        """Give `evaluate --json`'s `labels` and `confusions`."""
        return by_label(self.outcomes, map(self.engine.task.classes_of, measured.given))

    def drops(self) -> list[float]:
        """Some round ones, if the model can promise any."""
        own = self.engine.frontier
        is_certified = own is not None and own.holds_at(self.engine.dials)
        return sorted({own.usual_drop, *_DROPS}) if own and is_certified else []

    def timed(
        self, trials: Sequence[Trial], others: Sequence[tuple[Trial, Job]] = ()
    ) -> list[Trial]:
        """With speeds from several rounds, in place of one pass's. `others` come last."""
        own = [(e, (partial(self._answers, e.settings), e.figures[_SPEED])) for e in trials]
        every, jobs = zip(*own, *others, strict=True)
        return [
            replace(each, figures=each.figures | {_SPEED: speed.median}, speed=speed)
            for each, speed in zip(every, speeds(jobs, self.records), strict=True)
        ]

    def _answers(
        self, settings: Settings, records: Sequence[Record]
    ) -> tuple[list[Prediction], list[Any]]:
        predictions = list(predictions_for(self.engine, records, settings, with_spans=False))
        return predictions, list(map(attrgetter(self.engine.task.answer_field), predictions))


def model_labelled(engine: Engine, records: Sequence[Record]) -> list[Record]:
    """With its answers for the whole texts."""
    answers = zip(records, predictions_for(engine, records, Settings(1), False), strict=True)
    return [
        Record(each.texts, own.label or tuple(sorted(own.labels or ())), phrases=each.phrases)
        for each, own in answers
    ]
