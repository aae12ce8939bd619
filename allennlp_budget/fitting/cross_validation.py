"""Choosing an SVM's settings, and its confidence, on texts that it has not seen."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.cores import usable_cores
from allennlp_budget.evaluation.folds import folds_of
from allennlp_budget.evaluation.likelihood import Calibration, calibration
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Logits, Task

S = TypeVar("S")
T = TypeVar("T")
Mask = NDArray[np.bool_]

_ENOUGH_HELD_OUT, _ENOUGH_LABELS = 2000, 96


@dataclass(frozen=True)
class Folds:
    task: Task
    probs: Matrix
    """Each text's label, as (texts, labels)."""
    weights: Matrix
    held_out: list[Mask]

    @classmethod
    def of(cls, corpus: Corpus) -> "Folds":
        folds = folds_of(corpus.texts.fingerprints.tolist(), list(map(str, corpus.labels)))
        held_out = [folds == each for each in np.unique(folds)]
        return cls(corpus.task, corpus.targets(), corpus.weights, held_out)

    @property
    def targets(self) -> Matrix:
        """A choice of two labels needs only the second one's SVM."""
        return self.probs[:, 1:] if self.probs.shape[1] == 2 and self.is_exclusive else self.probs

    @property
    def is_exclusive(self) -> bool:
        return self.task.has_classes and self.task.of_classes.is_exclusive

    @cached_property
    def boosts(self) -> Matrix:
        """For each of `targets`. An SVM that decides alone learns little from a rare label's few
        texts, unless they count for more. Calibration takes back the bias that this gives."""
        shares = (self.targets.sum(0) + 1) / (len(self.targets) + 2)
        return np.asarray((1 / shares - 1) ** (0 if self.task.is_exclusive else 0.25), np.float32)

    @property
    def is_measured(self) -> Mask:
        return np.asarray(np.any(self.held_out, axis=0))

    def enough(self) -> "Folds":
        """Only as many as it takes to compare settings."""
        sizes = np.cumsum([each.sum() for each in self.held_out])
        return replace(self, held_out=self.held_out[: sizes.searchsorted(_ENOUGH_HELD_OUT) + 1])

    def enough_labels(self) -> "Folds":
        """The same for labels, if each is learned by itself. Otherwise these very folds."""
        task, step = self.task, -(-len(self.task.names) // _ENOUGH_LABELS)
        if step == 1 or not isinstance(task, Multilabel):
            return self
        own = Multilabel(task.names[::step], task.pairs, task.priors[::step])
        return replace(self, task=own, probs=self.probs[:, ::step])

    def logits(self, scores: Iterable[Matrix]) -> Logits:
        """From each fold's scores for its own texts. A text of no fold has zeros."""
        found = np.zeros_like(self.targets)
        for is_out, own in zip(self.held_out, scores, strict=True):
            found[is_out] = own
        return for_every_label(found) if self.task.has_classes else found

    def calibration(self, logits: Logits) -> Calibration:
        """No text counts for more than the median one. A heavy text is often the only one of its
        class, which no fold can learn, and would make every setting look too sure."""
        own, weights = self.is_measured, np.minimum(self.weights / np.median(self.weights), 1)
        if not self.task.has_classes:
            errors = np.square(logits[own] - self.probs[own]).mean(1)
            return Calibration(np.ones(1, np.float32), np.zeros(1, np.float32), weights[own] * errors)
        return calibration(self.task.of_classes, logits[own], self.probs[own], weights[own])

    def calibrated(self, logits: Logits, by: Calibration) -> Logits:
        return np.asarray((by.scale * logits + by.shift) * self.is_measured[:, None])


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


def parallel_map(work: Callable[[Any], T], jobs: Sequence[Any]) -> list[T]:
    """Do the jobs on all the cores, or on OMP_NUM_THREADS. The results do not depend on those."""
    threads = int(os.environ.get("OMP_NUM_THREADS") or usable_cores())
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, jobs))


def label_blocks(labels: int) -> list[slice]:
    """Few enough to stay in the cache, and enough to fill a vector instruction."""
    return [slice(first, first + 32) for first in range(0, labels, 32)]
