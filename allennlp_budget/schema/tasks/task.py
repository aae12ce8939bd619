from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.labels import Label
from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from allennlp_budget.schema.tasks.class_task import ClassTask

Z_95 = 1.959964

Logits = NDArray[np.float32]
"""(examples, outputs)"""
Codes = NDArray[Any]
"""Labels or answers as numbers, with a row for each example."""
Measures = NDArray[np.float64]
"""A number for each example. Their mean is the task's metric."""


@dataclass(frozen=True)
class Task(ABC):
    """What a model's outputs mean. It is decided when the data is read, and stored with the model.

    A network's losses are in `components/modules/losses.py`.
    """

    names: list[str]
    """The label or target of each of a model's outputs."""
    pairs: bool = False

    kind: ClassVar[str]
    """Its name in `--task` and in the stored formats."""
    namespace: ClassVar[str]
    """Where an AllenNLP vocabulary keeps `names`. It must end in "labels", to have no padding."""
    has_classes: ClassVar[bool]
    answer_field: ClassVar[str]
    metric: ClassVar[str]
    sign: ClassVar[str]
    """ "+" if a higher metric is better, and "-" if not."""
    titles: ClassVar[dict[str, str]]
    """Of each score that `scores` gives."""
    loss_unit: ClassVar[str]
    """What `lost` counts in."""

    @property
    def of_classes(self) -> "ClassTask":
        """Itself, for a caller that knows that it has classes."""
        raise TypeError(f"a {self.kind} has no classes")

    # Labels

    @staticmethod
    @abstractmethod
    def names_in(labels: Sequence[Any]) -> list[str]: ...

    @abstractmethod
    def label_in(self, row: Row) -> Label | None:
        """An input line's checked label."""

    @abstractmethod
    def spelled(self, label: Any) -> Label:
        """`label` under this task's own names."""

    @abstractmethod
    def codes(self, labels: Sequence[Any]) -> Codes: ...

    def classes_of(self, label: Any) -> set[str]:
        return set()

    def unseen(self, labels: Sequence[Any]) -> Counter[str]:
        """How often each class occurs that has no output."""
        return Counter()

    # Output fields

    @abstractmethod
    def answers(self, logits: Logits) -> Codes: ...

    @abstractmethod
    def column(self, name: str, logits: Logits) -> list[Any] | None:
        """An output field's value for each example, or None if this task has no such field."""

    @abstractmethod
    def directions(self, logits: Logits) -> Logits:
        """For each example, the way in which a change of the logits speaks for its answer."""

    # Metrics

    @abstractmethod
    def measure(self, answers: Codes, truths: Codes) -> Measures: ...

    def tallies(self, answers: Codes, truths: Codes) -> Measures:
        """(examples, 2). Over any examples, the metric is the first sum over the second."""
        return np.column_stack([self.measure(answers, truths), np.ones(len(answers))])

    @abstractmethod
    def scores(self, answers: Codes, truths: Codes, distinct: int | None = None) -> Row:
        """Each of `titles`, and its 95% confidence interval.

        If some examples are copies, the interval is that of the `distinct` ones.
        """

    def further_scores(self, logits: Logits, truths: Codes) -> Row:
        """Give the scores that are shown beside those of `titles`, without an interval."""
        return {}

    @abstractmethod
    def lost(self, metric: float, reference: float) -> float:
        """How much worse a metric is than another."""

    @abstractmethod
    def shown(self, metric: float) -> str: ...

    # Learning and storage

    def fitted(self, labels: Sequence[Any]) -> "Task":
        """Give the task with what it must know of the training labels, such as their mean."""
        return self

    @abstractmethod
    def stored(self) -> Any:
        """Its entry in an export's manifest, whose `task()` gives it back."""
