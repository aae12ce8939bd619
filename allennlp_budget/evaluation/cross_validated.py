"""A model's figures from the held-out answers for its own training texts."""

from collections.abc import Sequence
from typing import Any

from allennlp_budget.evaluation.by_label import by_label
from allennlp_budget.evaluation.promise_costs import curve_of
from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Logits


def cross_validation_of(
    task: ClassTask, logits: Logits, labels: Sequence[Any], distinct_texts: int, part: str
) -> StoredCrossValidation:
    """Each row of `logits` comes from a fit of the model's `part` that had not seen its text."""
    truths = task.codes(labels)
    answers = task.column(task.answer_field, logits) or []
    return StoredCrossValidation(
        rows=len(labels),
        part=part,
        scores=task.scores(task.answers(logits), truths, distinct_texts),
        abstaining=curve_of(task, logits, truths),
        **by_label(task.outcomes(labels), map(task.classes_of, answers)),
    )
