"""A teacher's answers, written beside the labelled texts as one file for every learner."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from more_itertools import chunked
from msgspec.structs import replace

from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.dials import WORDS
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.class_task import ClassTask, Values
from allennlp_budget.training.progress import counted
from allennlp_budget.training.resumable_rows import write_labelled
from allennlp_budget.training.teachers.teacher import Lesson, Teacher

# Smaller probabilities are left out. With many labels they would be most of the file.
_LEAST = 1e-3


def questions(teacher: Teacher, lesson: Lesson) -> list[Record]:
    """The texts that it is to answer for, once each."""
    seen = {each.texts for each in lesson.records}
    given = [*lesson.unlabelled, *_fragments(lesson, teacher.fragment_budgets)]
    return list({each.texts: each for each in given if each.texts not in seen}.values())


def write_taught(path: Path, teacher: Teacher, lesson: Lesson, asked: Sequence[Record]) -> None:
    """The labelled texts keep their labels."""
    task, labelled = lesson.model.task.of_classes, lesson.records
    weight = mean_weight(labelled)

    def record(text: Record, rows: Iterator[Values]) -> Record:
        if text.label is None:
            return _taught(task, replace(text, weight=weight), next(rows))
        return replace(text, probs=text.probs or task.as_probs(text.label))

    def answered(chunk: list[Record]) -> list[Record]:
        new = [each for each in chunk if each.label is None]
        rows = iter(teacher.probs(new) if new else ())
        return [record(each, rows) for each in chunk]

    with counted("The teacher labels the other texts", len(asked)) as report:
        write_labelled(
            path, [*labelled, *asked], answered, lambda done: report(max(0, done - len(labelled)))
        )


def answered_by(
    engine: Engine, records: Sequence[Record], selector: str | None = None
) -> list[Record]:
    """Each record that lacks `probs` gets the model's. A label that it has keeps half the say."""
    asked, task = [each for each in records if each.probs is None], engine.task.of_classes
    answers = iter(engine.predict(asked, Settings(1, selector=selector), with_spans=False))

    def answered(record: Record) -> Record:
        row = np.array(list((next(answers).probs or {}).values()))
        if record.label is not None:
            row = (row + task.certain(task.codes([record.label]))[0]) / 2
        return _taught(task, record, row)

    return [answered(each) if each.probs is None else each for each in records]


def mean_weight(records: Sequence[Record]) -> float | None:
    """What a text gets that a teacher has labelled."""
    return fmean(e.weight or 1 for e in records) if any(e.weight for e in records) else None


def _taught(task: ClassTask, record: Record, row: Values) -> Record:
    columns = np.flatnonzero(row >= min(_LEAST, row.max())).tolist()
    probs = {task.names[column]: float(f"{row[column]:.4g}") for column in columns}
    return replace(record, label=task.label_for(row), probs=probs)


def _fragments(lesson: Lesson, budgets: Sequence[float]) -> Iterator[Record]:
    engine = engine_of(lesson.model)
    for budget in budgets:
        fragmenter = engine.dials.fragmenter(Settings(budget, selector=WORDS))
        for chunk in chunked(lesson.records, 1024):
            yield from (Record((text,)) for text in engine.read(chunk).cut(fragmenter).texts())
