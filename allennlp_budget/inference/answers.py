"""From a network's outputs to the fields of output lines."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.records import Record

Logits = NDArray[np.float32]
"""(texts, outputs)"""


@dataclass(frozen=True)
class Answers:
    names: list[str]
    """The labels, or a regression's targets."""
    mean: list[float] | None = None
    scale: list[float] | None = None
    """A regression's network gives standardised targets, which these two undo."""

    @property
    def is_regression(self) -> bool:
        return self.mean is not None

    def values(self, logits: Logits) -> NDArray[np.float64]:
        return np.asarray(np.array(self.mean) + np.array(self.scale) * logits)

    def of(self, logits: Logits) -> list[Record]:
        names = self.names
        if self.is_regression:
            return [
                {"value": row[0] if len(row) == 1 else dict(zip(names, row, strict=True))}
                for row in self.values(logits).tolist()
            ]
        rows = zip(logits.argmax(1).tolist(), softmax(logits).tolist(), strict=True)
        return [{"label": names[best], "probs": dict(zip(names, probs))} for best, probs in rows]  # noqa: B905


def softmax(logits: Logits) -> Logits:
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))
