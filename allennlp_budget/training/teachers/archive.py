from pathlib import Path
from typing import Any

from allennlp_budget.components.archive import model_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.teaching import ModelTeacher, Teacher
from allennlp_budget.inference.locating import archive_at
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.training.teachers.source import Lesson, TeacherSource, Teaching


@TeacherSource.register("archive")
class ArchiveTeacher(TeacherSource):
    """A model that is trained already, such as a fine-tuned transformer.

    Registered as a teacher with name "archive". The other parameters are those of `TeacherSource`.

    # Parameters

    path : `str`
        Its model.tar.gz, or the folder that holds one. It must have the training data's labels.
    """

    def __init__(self, path: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._path = Path(path).expanduser()

    def prepare(self, lesson: Lesson) -> tuple[Teacher, Teaching]:
        model = model_in(archive_at(self._path)).to(next(lesson.model.parameters()).device)
        task = lesson.corpus.task.of_classes
        if model.task.kind != task.kind:
            raise InputError(f"{self._path}: it is for {model.task.kind}, not {task.kind}")
        known = model.task.names
        if any(known_spelling(name, known) not in known for name in task.names):
            raise InputError(
                f"{self._path}: a teacher needs the labels {shown(task.names)}, but this one has "
                f"{shown(known)}"
            )
        return ModelTeacher(model.engine(), task), Teaching()
