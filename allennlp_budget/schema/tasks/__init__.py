"""What a model's outputs mean. Each kind of task is one file, and one entry here."""

from collections.abc import Sequence

from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification, StoredClassification
from allennlp_budget.schema.tasks.multilabel import Multilabel, StoredMultilabel
from allennlp_budget.schema.tasks.regression import Regression, StoredRegression
from allennlp_budget.schema.tasks.task import Task

TASK_KINDS: dict[str, type[Task]] = {
    each.kind: each for each in (Classification, Regression, Multilabel)
}
StoredTask = StoredClassification | StoredRegression | StoredMultilabel


def task_over(kind: str, records: Sequence[Record]) -> Task:
    """The task of records whose labels were cleaned for this kind, or that have none."""
    labels = [each.label for each in records if each.label is not None]
    return TASK_KINDS[kind](TASK_KINDS[kind].names_in(labels), len(records[0].texts) > 1)
