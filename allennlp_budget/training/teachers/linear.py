from allennlp_budget.fitting.plain_model import cross_validation
from allennlp_budget.fitting.teaching import ModelTeacher, Teacher
from allennlp_budget.training.teachers.source import Lesson, TeacherSource, Teaching


@TeacherSource.register("linear")
class LinearTeacher(TeacherSource):
    """The model's own linear stage, as the labelled texts alone have fitted it.

    Registered as a teacher with name "linear". It is worth most with word vectors, by which it
    knows words that no labelled text has. The parameters are those of `TeacherSource`.
    """

    def prepare(self, lesson: Lesson) -> tuple[Teacher, Teaching]:
        teacher = ModelTeacher(lesson.linear_model, lesson.corpus.task.of_classes)
        return teacher, Teaching(cross_validation(lesson.corpus, lesson.linear.held_out))
