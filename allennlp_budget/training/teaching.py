"""A teacher's answers, written beside the labelled texts as one file for every learner."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from more_itertools import chunked

from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.dials import WORDS
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.labels import Probs
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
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
    names, labelled = lesson.model.task.names, lesson.records

    def record(text: Record, probs: Probs) -> Record:
        label = text.label or max(probs, key=probs.__getitem__)
        return Record(text.texts, label, phrases=text.phrases, probs=probs)

    def answered(chunk: list[Record]) -> list[Record]:
        new = [each for each in chunk if each.label is None]
        rows = iter(teacher.probs(new) if new else ())
        return [
            record(each, each.probs or {str(each.label): 1.0})
            if each.label is not None
            else record(each, _likely(next(rows), names))
            for each in chunk
        ]

    with counted("The teacher labels the other texts", len(asked)) as report:
        write_labelled(
            path, [*labelled, *asked], answered, lambda done: report(max(0, done - len(labelled)))
        )


def answered_by(
    engine: Engine, records: Sequence[Record], selector: str | None = None
) -> list[Record]:
    """Each record that lacks `probs` gets the model's. A label that it has keeps half the say."""
    asked, names = [each for each in records if not each.probs], engine.task.names
    answers = iter(engine.predict(asked, Settings(1, selector=selector), with_spans=False))

    def answered(record: Record) -> Record:
        row = np.array(list((next(answers).probs or {}).values()))
        if record.label is not None:
            row = (row + (np.arange(len(row)) == engine.task.codes([record.label]))) / 2
        return Record(
            record.texts, names[row.argmax()], phrases=record.phrases, probs=_likely(row, names)
        )

    return [each if each.probs else answered(each) for each in records]


def _likely(row: np.ndarray, names: Sequence[str]) -> Probs:
    columns = np.flatnonzero(row >= min(_LEAST, row.max())).tolist()
    return {names[column]: float(f"{row[column]:.4g}") for column in columns}


def _fragments(lesson: Lesson, budgets: Sequence[float]) -> Iterator[Record]:
    engine = engine_of(lesson.model)
    for budget in budgets:
        fragmenter = engine.dials.fragmenter(Settings(budget, selector=WORDS))
        for chunk in chunked(lesson.records, 1024):
            yield from (Record((text,)) for text in engine.read(chunk).cut(fragmenter).texts())
