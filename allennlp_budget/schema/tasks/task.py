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
    from torch import Tensor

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
    """It is decided when the data is read, and stored with the model.

    The methods on tensors call only the tensors' own methods, so a task needs no torch.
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

    @abstractmethod
    def tensors(self, logits: "Tensor") -> dict[str, "Tensor"]:
        """An AllenNLP model's outputs beside `logits`."""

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

    def ranking_scores(self, logits: Logits, truths: Codes) -> Row:
        """Those that go by the order of the labels."""
        return {}

    @abstractmethod
    def lost(self, metric: float, reference: float) -> float:
        """How much worse a metric is than another."""

    @abstractmethod
    def shown(self, metric: float) -> str: ...

    # Learning

    def fitted(self, labels: Sequence[Any]) -> "Task":
        """With what it must learn of the training labels before any gradient step."""
        return self

    def learned(self) -> dict[str, list[float]]:
        """The fields that training sets. An archive keeps them among its weights."""
        return {}

    @abstractmethod
    def loss(self, logits: "Tensor", label: "Tensor", weight: "Tensor | None" = None) -> "Tensor":
        """The mean over the examples, each times its weight."""

    @abstractmethod
    def gap(self, logits: "Tensor", teacher: "Tensor") -> "Tensor":
        """Each example's loss if a teacher's logits are taken for the truth."""

    @abstractmethod
    def reward(self, logits: "Tensor", label: "Tensor") -> "Tensor":
        """How good each answer is, on a scale of about ±1."""

    @abstractmethod
    def linear_model(self, l2: float) -> Any:
        """A scikit-learn model with this weight on its penalty."""

    @abstractmethod
    def linear_targets(self, labels: Sequence[Any]) -> NDArray[Any]:
        """What a linear model should fit, if its weights are to be compared across outputs."""

    def linear_answers(self, model: Any, features: Any, truths: Codes) -> Codes:
        """Those of a `linear_model` that was fitted to codes."""
        return np.asarray(model.predict(features).reshape(truths.shape))

    # Storage

    @abstractmethod
    def stored(self) -> Any:
        """Its entry in an export's manifest, whose `task()` gives it back."""
