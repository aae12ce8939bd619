from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from allennlp_budget.components.archive import model_in
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.locating import archive_at
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.training.teachers.teacher import Lesson, Teacher


@Teacher.register("archive")
class ArchiveTeacher(Teacher):
    """A model that is trained already, such as a fine-tuned transformer.

    Registered as a `Teacher` with name "archive". The other parameters are those of `Teacher`.

    # Parameters

    path : `str`
        Its model.tar.gz, or the folder that holds one. It must have the training data's labels.
    """

    def __init__(self, path: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._path = Path(path).expanduser()

    def learn(self, lesson: Lesson) -> None:
        model, names = model_in(archive_at(self._path)), lesson.model.task.names
        self._engine = engine_of(model.to(next(lesson.model.parameters()).device))
        self._task, own = lesson.model.task.of_classes, model.task.names
        if model.task.kind != self._task.kind:
            raise InputError(f"{self._path}: it is for {model.task.kind}, not {self._task.kind}")
        if any(known_spelling(name, own) not in own for name in names):
            raise InputError(
                f"{self._path}: a teacher needs the labels {shown(names)}, but this one has "
                f"{shown(model.task.names)}"
            )
        self._columns = {name: column for column, name in enumerate(names)}

    def probs(self, records: Sequence[Record]) -> Matrix:
        answers = self._engine.predict(records, Settings(1), with_spans=False)
        rows = [self._task.in_columns(each.probs or {}, self._columns) for each in answers]
        return np.array(rows, np.float32)
