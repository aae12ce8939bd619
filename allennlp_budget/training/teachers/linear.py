from collections.abc import Sequence

from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.batch import Batch
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.task import Logits
from allennlp_budget.training.teachers.teacher import Lesson, Teacher


@Teacher.register("linear")
class LinearTeacher(Teacher):
    """The model's own linear stage, as the labelled texts alone have fitted it.

    Registered as a `Teacher` with name "linear". It is worth most with word vectors, by which it
    knows words that no labelled text has. The parameters are those of `Teacher`.
    """

    def learn(self, lesson: Lesson) -> Logits:
        self._engine = engine_of(lesson.model)
        return lesson.linear_logits

    def probs(self, records: Sequence[Record]) -> Matrix:
        return self._engine.task.of_classes.probs(self._logits(self._engine.read(records)))

    def _logits(self, batch: Batch) -> Logits:
        linear = self._engine.network.linear
        assert linear is not None
        return LinearStage(linear).run(batch, self._engine.dials.fragmenter()).logits
