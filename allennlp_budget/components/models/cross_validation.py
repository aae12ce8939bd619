"""Choosing an SVM's settings, and its confidence, on texts that it has not seen."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from allennlp_budget.components.modules.hinge import Matrix
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.evaluation.folds import folds_of
from allennlp_budget.evaluation.likelihood import calibration
from allennlp_budget.schema.tasks.task import Logits

S = TypeVar("S")
T = TypeVar("T")
Mask = NDArray[np.bool_]

_ENOUGH_HELD_OUT = 2000


@dataclass(frozen=True)
class Folds:
    probs: Matrix
    """Each text's label, as (texts, labels)."""
    held_out: list[Mask]

    @classmethod
    def of(cls, corpus: Corpus) -> "Folds":
        keys = [text.tobytes() for [text] in corpus.examples]
        folds = folds_of(keys, list(map(str, corpus.labels)))
        return cls(corpus.probabilities(), [folds == each for each in np.unique(folds)])

    @property
    def targets(self) -> Matrix:
        """Two labels need only the second one's SVM."""
        return self.probs[:, 1:] if self.probs.shape[1] == 2 else self.probs

    @property
    def is_measured(self) -> Mask:
        return np.asarray(np.any(self.held_out, axis=0))

    def enough(self) -> "Folds":
        """Only as many as it takes to compare settings."""
        sizes = np.cumsum([each.sum() for each in self.held_out])
        return replace(self, held_out=self.held_out[: sizes.searchsorted(_ENOUGH_HELD_OUT) + 1])

    def logits(self, scores: Iterable[Matrix]) -> Logits:
        """From each fold's scores for its own texts. A text of no fold has zeros."""
        found = np.zeros_like(self.targets)
        for is_out, own in zip(self.held_out, scores, strict=True):
            found[is_out] = own
        return for_every_label(found)

    def calibration(self, logits: Logits) -> tuple[float, NDArray[np.float64]]:
        return calibration(logits[self.is_measured], self.probs[self.is_measured])


def for_every_label(columns: Matrix) -> Matrix:
    """Undoes `Folds.targets`: of two labels, the first has the opposite of the second's."""
    return np.hstack([-columns, columns]) if columns.shape[1] == 1 else columns


def best_setting(
    start: S, ways: Sequence[Callable[[S], S]], losses: Callable[[S], NDArray[np.float64]]
) -> S:
    """Try each way to change the setting in turn. One is taken only if it gains more than its
    standard error, so that a few texts leave the usual setting alone."""
    best, known = start, {start: losses(start)}
    for way in ways:
        if (other := way(best)) not in known:
            known[other] = losses(other)
            gains = known[best] - known[other]
            best = other if gains.mean() > gains.std() / len(gains) ** 0.5 else best
    return best


def side_by_side(work: Callable[[Any], T], jobs: Sequence[Any]) -> list[T]:
    """On torch's number of threads. The results do not depend on that number."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, jobs))


def label_blocks(labels: int) -> list[slice]:
    """Few enough to stay in the cache, and enough to fill a vector instruction."""
    return [slice(first, first + 32) for first in range(0, labels, 32)]
