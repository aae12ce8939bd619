"""What a network minimises, for each kind of task."""

from abc import ABC, abstractmethod

from torch import Tensor

from allennlp_budget.errors import InputError
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression


class Objective(ABC):
    """A task's losses, and its outputs as tensors."""

    @abstractmethod
    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        """Give the mean over the examples, each times its weight.

        `label` has the task's codes or, in 32-bit floats, a teacher's probabilities.
        """

    @abstractmethod
    def distillation_losses(self, logits: Tensor, teacher: Tensor) -> Tensor:
        """Give each example's loss if a teacher's logits are taken for the truth."""

    @abstractmethod
    def rewards(self, logits: Tensor, label: Tensor) -> Tensor:
        """Give how good each answer is, on a scale of about ±1."""

    @abstractmethod
    def outputs(self, logits: Tensor) -> dict[str, Tensor]:
        """Give an AllenNLP model's outputs beside `logits`."""


def objective_of(task: Task) -> Objective:
    if isinstance(task, Regression):
        return _SquaredError(task)
    if isinstance(task, Multilabel):
        return _BinaryCrossEntropy(task)
    return _CrossEntropy()


class _CrossEntropy(Objective):
    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        weights = 1 if weight is None else weight
        log_probs = logits.log_softmax(1)
        if label.is_floating_point() and label.element_size() == 4:
            return -((log_probs * label).sum(1) * weights).mean()
        if label.dim() > 1:
            task = "regression" if label.is_floating_point() else "multilabel"
            raise InputError(f'this model gives labels, but the reader has "task": "{task}"')
        is_known = label >= 0  # A label that training never saw has no logit.
        of_labels = log_probs.gather(1, label.clamp(min=0)[:, None])[:, 0]
        return -(of_labels * is_known * weights).sum() / is_known.sum().clamp(min=1)

    def distillation_losses(self, logits: Tensor, teacher: Tensor) -> Tensor:
        return -(logits.log_softmax(1) * teacher.softmax(1)).sum(1)

    def rewards(self, logits: Tensor, label: Tensor) -> Tensor:
        return 2 * (logits.argmax(1) == label).float() - 1

    def outputs(self, logits: Tensor) -> dict[str, Tensor]:
        return {"probs": logits.softmax(1)}


class _BinaryCrossEntropy(Objective):
    """The sum of the labels' cross-entropies. A reward comes from the text's own F1."""

    def __init__(self, task: Multilabel) -> None:
        self._task = task

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        if label.dim() < 2 or label.element_size() == 8:
            raise InputError('this model gives several labels; its reader needs that "task"')
        losses = self._losses(logits, label[:, : logits.size(1)].float())
        return (losses if weight is None else losses * weight).mean()

    def distillation_losses(self, logits: Tensor, teacher: Tensor) -> Tensor:
        return self._losses(logits, self._log_odds(teacher).sigmoid())

    def rewards(self, logits: Tensor, label: Tensor) -> Tensor:
        given = logits > logits.new_tensor(self._task.cuts)
        true = label[:, : logits.size(1)]
        f1 = (2 * (given * true).sum(1) + 1e-3) / (given.sum(1) + true.sum(1) + 1e-3)
        return 2 * f1 - 1

    def outputs(self, logits: Tensor) -> dict[str, Tensor]:
        return {"probs": self._log_odds(logits).sigmoid()}

    def _log_odds(self, logits: Tensor) -> Tensor:
        wide = logits.float()
        return wide + wide.new_tensor(self._task.offsets)

    def _losses(self, logits: Tensor, probs: Tensor) -> Tensor:
        log_odds = self._log_odds(logits)
        return (log_odds.logaddexp(log_odds.new_zeros(())) - probs * log_odds).sum(1)


class _SquaredError(Objective):
    """Of the standardised targets."""

    def __init__(self, task: Regression) -> None:
        self._task = task

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        if not label.is_floating_point():
            raise InputError('this model gives numbers, so the reader needs "task": "regression"')
        losses = -self.rewards(logits, label)
        return (losses if weight is None else losses * weight).mean()

    def distillation_losses(self, logits: Tensor, teacher: Tensor) -> Tensor:
        return (logits - teacher).square().mean(1)

    def rewards(self, logits: Tensor, label: Tensor) -> Tensor:
        mean = label.new_tensor(self._task.mean)
        standardised = (label - mean) / label.new_tensor(self._task.scale)
        return -self.distillation_losses(logits, standardised.float())

    def outputs(self, logits: Tensor) -> dict[str, Tensor]:
        wide = logits.double()
        return {
            "value": wide.new_tensor(self._task.mean) + wide.new_tensor(self._task.scale) * wide
        }
