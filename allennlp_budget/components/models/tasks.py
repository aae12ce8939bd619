"""What a model's outputs mean: a label, or numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.data import Vocabulary
from torch import Tensor

from allennlp_budget.components.readers.fields import TARGET_NAMESPACE, UNSEEN_LABEL, Label
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.answers import Answers
from allennlp_budget.schema.labels import known_spelling, label_of, targets_of
from allennlp_budget.schema.records import Record


class Task(torch.nn.Module):
    metric: str
    """The name of what `measure` gives."""

    def __init__(self, vocab: Vocabulary, namespace: str) -> None:
        super().__init__()
        names = vocab.get_index_to_token_vocabulary(namespace)
        self.names = [names[row] for row in range(len(names))]
        """One label or target for each of the network's outputs."""

    def fit(self, labels: Sequence[Label]) -> None:
        """Learn what is needed of the training labels before any gradient step."""

    def loss(self, logits: Tensor, label: Tensor) -> Tensor:
        raise NotImplementedError

    def gap(self, logits: Tensor, teacher: Tensor) -> Tensor:
        """Each example's loss if a teacher's logits are taken for the truth."""
        raise NotImplementedError

    def measure(self, logits: Tensor, label: Tensor) -> Tensor:
        """The metric for each example."""
        raise NotImplementedError

    def reward(self, logits: Tensor, label: Tensor) -> Tensor:
        """How good each answer is, on a scale of about ±1."""
        raise NotImplementedError

    def tensors(self, logits: Tensor) -> dict[str, Tensor]:
        """The model's outputs beside `logits`."""
        raise NotImplementedError

    def portable(self) -> Answers:
        return Answers(self.names)

    def answers(self, logits: Tensor) -> list[Record]:
        """The output lines' fields."""
        return self.portable().of(logits.detach().float().cpu().numpy())

    def truth_of(self, line: Record) -> Any:
        """An input line's checked label, or None."""
        raise NotImplementedError

    def measure_answer(self, answer: Record, truth: Any) -> float:
        raise NotImplementedError


class Classification(Task):
    metric = "accuracy"

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__(vocab, "labels")

    def loss(self, logits: Tensor, label: Tensor) -> Tensor:
        """Mean cross-entropy, over the texts whose label training has seen."""
        if label.is_floating_point():
            raise InputError('this model gives labels, but the reader has "task": "regression"')
        total = torch.nn.functional.cross_entropy(
            logits, label, ignore_index=UNSEEN_LABEL, reduction="sum"
        )
        return total / (label != UNSEEN_LABEL).sum().clamp(min=1)

    def gap(self, logits: Tensor, teacher: Tensor) -> Tensor:
        return torch.nn.functional.cross_entropy(logits, teacher.softmax(1), reduction="none")

    def measure(self, logits: Tensor, label: Tensor) -> Tensor:
        return (logits.argmax(1) == label).float()

    def reward(self, logits: Tensor, label: Tensor) -> Tensor:
        return 2 * self.measure(logits, label) - 1

    def tensors(self, logits: Tensor) -> dict[str, Tensor]:
        return {"probs": logits.softmax(1)}

    def truth_of(self, line: Record) -> str | None:
        label = label_of(line)
        return label and known_spelling(label, self.names)

    def measure_answer(self, answer: Record, truth: Any) -> float:
        return float(answer["label"] == truth)


class Regression(Task):
    """Squared loss. The network learns standardised targets, so that one config suits any unit."""

    metric = "mse"
    mean: Tensor
    scale: Tensor

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__(vocab, TARGET_NAMESPACE)
        self.register_buffer("mean", torch.zeros(len(self.names), dtype=torch.float64))
        self.register_buffer("scale", torch.ones(len(self.names), dtype=torch.float64))

    def fit(self, labels: Sequence[Any]) -> None:
        values = np.array([[label[name] for name in self.names] for label in labels])
        self.mean.copy_(torch.from_numpy(values.mean(0)))
        self.scale.copy_(torch.from_numpy(np.where(np.ptp(values, 0) > 0, values.std(0), 1)))

    def loss(self, logits: Tensor, label: Tensor) -> Tensor:
        if not label.is_floating_point():
            raise InputError('this model gives numbers, so the reader needs "task": "regression"')
        return -self.reward(logits, label).mean()

    def gap(self, logits: Tensor, teacher: Tensor) -> Tensor:
        return (logits - teacher).square().mean(1)

    def measure(self, logits: Tensor, label: Tensor) -> Tensor:
        return (self._values(logits) - label).square().mean(1)

    def reward(self, logits: Tensor, label: Tensor) -> Tensor:
        return -(logits - ((label - self.mean) / self.scale).float()).square().mean(1)

    def tensors(self, logits: Tensor) -> dict[str, Tensor]:
        return {"value": self._values(logits)}

    def portable(self) -> Answers:
        return Answers(self.names, self.mean.tolist(), self.scale.tolist())

    def truth_of(self, line: Record) -> list[float] | None:
        targets = targets_of(line)
        if targets is None:
            return None
        if len(targets) == len(self.names) == 1:
            return list(targets.values())
        if set(targets) != set(self.names):
            raise InputError(
                f"expected the targets {shown(self.names)}, not {shown(list(targets))}"
            )
        return [targets[name] for name in self.names]

    def measure_answer(self, answer: Record, truth: Any) -> float:
        value = answer["value"]
        values = list(value.values()) if isinstance(value, dict) else [value]
        return float(np.square(np.subtract(values, truth)).mean())

    def _values(self, logits: Tensor) -> Tensor:
        return self.mean + self.scale * logits


def task_of(vocab: Vocabulary) -> Task:
    """The reader decides: a regression's reader puts its targets' names in the vocabulary."""
    has_targets = TARGET_NAMESPACE in vocab.get_namespaces()
    return Regression(vocab) if has_targets else Classification(vocab)
