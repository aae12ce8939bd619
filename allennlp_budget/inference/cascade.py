"""`budget="auto"`: each stage answers the texts that it is sure of, and passes on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch, Fragments, Network
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.inference.answers import Logits

AUTO = "auto"


@dataclass(frozen=True)
class Stage:
    budget: float | None
    """None for the linear stage."""
    weights: Sequence[float]
    """Of each stage's logits, up to this one's. Their weighted sum is its evidence."""
    threshold: float = 0.0
    """It answers if the evidence puts the best label at least this far ahead of the next."""

    @property
    def name(self) -> str:
        return "linear" if self.budget is None else f"network@{self.budget:g}"


@dataclass(frozen=True)
class Verdict:
    """What one stage made of the texts that reached it."""

    stage: Stage
    rows: NDArray[np.int64]
    logits: Logits
    is_sure: NDArray[np.bool_]
    fragments: Fragments | None


@dataclass(frozen=True)
class Cascade:
    stages: Sequence[Stage]
    """The last one's threshold is 0, so that it answers all that are left."""
    linear: NgramModel | None

    def run(
        self, batch: Batch, readings: Sequence[Fragmenter], network: Network
    ) -> Iterator[Verdict]:
        """`readings` has one for each stage."""
        rows = np.arange(len(batch.texts))
        earlier: list[Logits] = []
        for stage, reading in zip(self.stages, readings, strict=True):
            part = batch.take(rows)
            fragments = None if stage.budget is None else part.cut(reading)
            if fragments is None:
                assert self.linear is not None
                earlier.append(self.linear.logits(reading.known(part.word_ids)))
            else:
                earlier.append(network(fragments))
            logits = evidence(stage.weights, earlier)
            is_unsure = lead(logits) < stage.threshold
            yield Verdict(stage, rows, logits, ~is_unsure, fragments)
            rows, earlier = rows[is_unsure], [each[is_unsure] for each in earlier]
            if not len(rows):
                return


def evidence(weights: Sequence[float], logits: Sequence[Logits]) -> Logits:
    return np.asarray(sum(w * each for w, each in zip(weights, logits, strict=True)), np.float32)


def lead(logits: Logits) -> NDArray[np.float32]:
    ordered = np.sort(logits, axis=1)
    return ordered[:, -1] - ordered[:, -2]
