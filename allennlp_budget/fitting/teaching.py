"""Teachers: texts in, probabilities out. Every learner takes those as it would take labels."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Protocol

import numpy as np
from more_itertools import chunked, unique_everseen
from msgspec.structs import replace

from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.class_task import ClassTask, Values

# Smaller probabilities are left out. With many labels they would be most of the file.
_LEAST = 1e-3
_CHUNK = 256


class Teacher(Protocol):
    def probs(self, records: Sequence[Record]) -> Matrix:
        """Give (texts, labels), in the order of the learner's labels."""


class ModelTeacher:
    """A model that reads whole texts: a linear stage, a transformer, or another run's archive.

    The learner's `task` may have fewer labels than the model, or have them in another order.
    """

    def __init__(self, model: Engine, task: ClassTask, selector: str | None = None) -> None:
        self._model = model
        self._task = task
        self._settings = Settings(1, selector=selector)

    def probs(self, records: Sequence[Record]) -> Matrix:
        logits = self._model.cascade(self._settings).logits(self._model.read(records))
        probs = self._model.task.of_classes.probs(logits)
        if self._model.task.names == self._task.names:
            return probs
        columns = {name: column for column, name in enumerate(self._task.names)}
        by_name = (dict(zip(self._model.task.names, row, strict=True)) for row in probs.tolist())
        return np.array([self._task.in_columns(row, columns) for row in by_name], np.float32)


def lessons(task: ClassTask, labelled: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    """Give the labelled texts, which keep their labels, and once each other text for a teacher."""
    weight = mean_weight(labelled)
    known = {record.texts for record in labelled}
    new = unique_everseen(others, lambda record: record.texts)
    return [
        *(replace(each, probs=each.probs or task.as_probs(each.label)) for each in labelled),
        *(replace(record, weight=weight) for record in new if record.texts not in known),
    ]


def mean_weight(records: Sequence[Record]) -> float | None:
    """Give the weight of a text that a teacher has labelled."""
    if not any(record.weight for record in records):
        return None
    return fmean(record.weight or 1 for record in records)


def taught(records: Sequence[Record], teacher: Teacher, task: ClassTask) -> Iterator[Record]:
    """Give each record that lacks `probs` the teacher's. A label that it has keeps half the say."""
    for chunk in chunked(records, _CHUNK):
        asked = [record for record in chunk if record.probs is None]
        answers = iter(teacher.probs(asked) if asked else ())
        for record in chunk:
            yield record if record.probs is not None else _with_answer(task, record, next(answers))


def taught_on_disk(
    path: Path,
    records: Sequence[Record],
    teacher: Teacher,
    task: ClassTask,
    report: Callable[[int], None],
) -> list[Record]:
    """Give the `taught` records, and write each to `path`, so that a resumed run asks none twice.

    `report` hears how many are done.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    done = _records_in(path)
    with path.open("a", encoding="utf-8") as file:
        report(len(done))
        for chunk in chunked(taught(records[len(done) :], teacher, task), _CHUNK):
            file.writelines(json.dumps(record.row()) + "\n" for record in chunk)
            file.flush()
            done += chunk
            report(len(done))
    return done


def _with_answer(task: ClassTask, record: Record, answer: Values) -> Record:
    if record.label is not None:
        answer = (answer + task.one_hot(task.codes([record.label]))[0]) / 2
    columns = np.flatnonzero(answer >= min(_LEAST, answer.max())).tolist()
    probs = {task.names[column]: float(f"{answer[column]:.4g}") for column in columns}
    return replace(record, label=task.label_for(answer), probs=probs)


def _records_in(path: Path) -> list[Record]:
    """Read what an earlier run wrote. Half a line at the end is cut off."""
    if not path.exists():
        return []
    with path.open("rb") as file:
        lines = [line for line in file if line.endswith(b"\n")]
    os.truncate(path, sum(map(len, lines)))
    return [Record.of(json.loads(line)) for line in lines]
