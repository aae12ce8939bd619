"""Each stage answers the texts that it is sure of, and passes on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.dials import Dials
from allennlp_budget.inference.stages.stage import Output, Stage
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class Step:
    stage: Stage
    weights: Sequence[float] = (1.0,)
    """Of each stage's logits, up to this one's. Their weighted sum is its evidence."""
    threshold: float = 0.0
    """It answers if the evidence puts the best label at least this far ahead of the next."""


Policy = Sequence[Step]
"""The last step answers all that are left. A fixed budget is a policy of one step."""


class Verdict(NamedTuple):
    """What one stage made of the examples that reached it."""

    stage: Stage
    rows: NDArray[np.int64]
    output: Output
    """Its logits are the evidence so far."""
    is_sure: NDArray[np.bool_]


class Cascade:
    """A policy, with the other dials turned to `settings`."""

    def __init__(self, policy: Policy, dials: Dials, settings: Settings) -> None:
        self.policy = policy
        self._fragmenters = [dials.fragmenter(settings, step.stage.budget) for step in policy]

    def run(self, batch: Batch) -> Iterator[Verdict]:
        rows = np.arange(len(batch))
        earlier: list[Logits] = []
        for step, fragmenter in zip(self.policy, self._fragmenters, strict=True):
            own, fragments = step.stage.run(batch.take(rows), fragmenter)
            earlier.append(own)
            logits = evidence(step.weights, earlier)
            is_last = len(earlier) == len(self.policy)
            is_unsure = np.zeros(len(rows), bool) if is_last else lead(logits) < step.threshold
            yield Verdict(step.stage, rows, Output(logits, fragments), ~is_unsure)
            if not is_unsure.any():
                return
            rows, earlier = rows[is_unsure], [each[is_unsure] for each in earlier]


def evidence(weights: Sequence[float], logits: Sequence[Logits]) -> Logits:
    return np.asarray(sum(w * each for w, each in zip(weights, logits, strict=True)), np.float32)


def lead(logits: Logits) -> NDArray[np.float32]:
    ordered = np.sort(logits, axis=1)
    return ordered[:, -1] - ordered[:, -2]
