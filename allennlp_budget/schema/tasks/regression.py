"""One number or several for each example."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.labels import REGRESSION, Targets, targets_of
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks.task import Z_95, Codes, Logits, Measures, Task


class StoredRegression(Tagged, tag=REGRESSION):
    targets: list[str]
    pairs: bool
    mean: list[float]
    scale: list[float]

    def task(self) -> "Regression":
        return Regression(self.targets, self.pairs, self.mean, self.scale)


@dataclass(frozen=True)
class Regression(Task):
    """Squared loss. A network gives standardised targets, so that one config suits any unit."""

    mean: list[float] = field(default_factory=list)
    scale: list[float] = field(default_factory=list)

    kind, namespace, has_classes, answer_field = REGRESSION, "target_labels", False, "value"
    metric, sign, loss_unit = "mse", "-", "% of the MSE"
    titles = {"mse": "MSE"}  # noqa: RUF012

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", self.mean or [0.0] * len(self.names))
        object.__setattr__(self, "scale", self.scale or [1.0] * len(self.names))

    @staticmethod
    def names_in(labels: Sequence[Targets]) -> list[str]:
        return list(labels[0])

    def label_in(self, row: Row) -> Targets | None:
        targets = targets_of(row)
        return targets and self.spelled(targets)

    def spelled(self, label: Targets | float) -> Targets:
        """A lone target may have any name, or none."""
        targets = label if isinstance(label, dict) else {"": label}
        if len(targets) == len(self.names) == 1:
            return dict(zip(self.names, targets.values(), strict=True))
        if set(targets) != set(self.names):
            raise InputError(
                f"expected the targets {shown(self.names)}, not {shown(list(targets))}"
            )
        return {name: targets[name] for name in self.names}

    def codes(self, labels: Sequence[Targets | float]) -> Codes:
        rows = [list(self.spelled(label).values()) for label in labels]
        return np.array(rows, np.float64).reshape(-1, len(self.names))

    def answers(self, logits: Logits) -> Codes:
        return np.asarray(np.array(self.mean) + np.array(self.scale) * logits)

    def column(self, name: str, logits: Logits) -> list[Any] | None:
        if name != "value":
            return None
        rows = self.answers(logits).tolist()
        return [dict(zip(self.names, row, strict=True)) if row[1:] else row[0] for row in rows]

    def directions(self, logits: Logits) -> Logits:
        """Away from the training targets' mean."""
        return np.asarray(logits / (np.linalg.norm(logits, axis=1, keepdims=True) + 1e-9))

    def standardised(self, codes: Codes) -> Logits:
        """Give the logits that `answers` would turn into these targets."""
        return np.asarray((codes - self.mean) / self.scale, np.float32)

    def measure(self, answers: Codes, truths: Codes) -> Measures:
        return np.asarray(np.square(answers - truths).mean(1))

    def scores(self, answers: Codes, truths: Codes, distinct: int | None = None) -> Row:
        errors = self.measure(answers, truths)
        mse = float(errors.mean())
        margin = Z_95 * float(errors.std()) / (distinct or len(errors)) ** 0.5
        return {"mse": mse, "mse_interval": [max(0.0, mse - margin), mse + margin]}

    def further_scores(self, logits: Logits, truths: Codes) -> Row:
        """Give R² and Pearson's correlation, as means over the targets whose truths vary."""
        varies = np.ptp(truths, axis=0) > 0
        if not varies.any():
            return {}
        answers = self.answers(logits)[:, varies]
        truths = truths[:, varies]
        r2 = 1 - np.square(answers - truths).mean(0) / truths.var(0)
        covariances = ((answers - answers.mean(0)) * (truths - truths.mean(0))).mean(0)
        correlations = covariances / np.maximum(answers.std(0) * truths.std(0), 1e-300)
        return {"r2": float(r2.mean()), "correlation": float(correlations.clip(-1, 1).mean())}

    def lost(self, metric: float, reference: float) -> float:
        return 100 * (metric - reference) / max(reference, 1e-30)

    def shown(self, metric: float) -> str:
        return f"MSE {metric:.4g}"

    def fitted(self, labels: Sequence[Targets]) -> "Regression":
        values = self.codes(labels)
        scale = np.where(np.ptp(values, 0) > 0, values.std(0), 1)
        return replace(self, mean=values.mean(0).tolist(), scale=scale.tolist())

    def stored(self) -> StoredRegression:
        return StoredRegression(self.names, self.pairs, self.mean, self.scale)
