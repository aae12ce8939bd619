"""How much each training text counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from msgspec import structs

from allennlp_budget.errors import InputError
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task

BALANCED = "balanced"


def weighted(task: Task, parts: Parts, class_weight: str | Mapping[str, float] | None) -> Parts:
    """Each text's own weight, times the mean of its classes'. Validation texts all count alike."""
    train, valid = parts.train, [structs.replace(each, weight=None) for each in parts.valid]
    if class_weight is not None and not (task.has_classes and train[0].label is not None):
        raise InputError("class weights need texts that are labelled with classes")
    if class_weight is not None:
        by_class = _balanced(task, train) if isinstance(class_weight, str) else class_weight
        train = [
            structs.replace(each, weight=(each.weight or 1) * _mean(task, each, by_class))
            for each in train
        ]
    return replace(parts, train=[each for each in train if each.weight != 0], valid=valid)


def _balanced(task: Task, records: Sequence[Record]) -> dict[str, float]:
    """As in scikit-learn, every class gets the same total. So do the texts without any label."""
    totals: Counter[str] = Counter()
    for each in records:
        totals.update(dict.fromkeys(task.classes_of(each.label) or [""], each.weight or 1))
    return {name: totals.total() / len(totals) / total for name, total in totals.items()}


def _mean(task: Task, record: Record, by_class: Mapping[str, float]) -> float:
    return fmean(by_class.get(name, 1) for name in sorted(task.classes_of(record.label)) or [""])
