"""Choosing a linear model's hyperparameters, and its confidence, on texts that it has not seen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.evaluation.folds import folds_of
from allennlp_budget.evaluation.likelihood import Calibration, calibration, regression_calibration
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Logits, Task

Setting = TypeVar("Setting")
Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]

_ENOUGH_HELD_OUT = 2000
_MOST_HELD_OUT = 10_000
_ENOUGH_LABELS = 96
_ENOUGH_TEXTS = 25_000


@dataclass(frozen=True)
class Folds:
    """Labelled texts, and which of them each fold holds out."""

    task: Task
    probs: Matrix
    """(texts, outputs): each label's probability, or a regression's standardised targets."""
    weights: Matrix
    held_out: list[Mask]
    is_sampled: Mask | None = None
    """The texts that may train, if not all."""

    @classmethod
    def of(cls, corpus: Corpus) -> "Folds":
        """Give five folds, which share out each label and keep a text's copies together."""
        folds = folds_of(corpus.texts.fingerprints.tolist(), list(map(str, corpus.labels)))
        held_out = [folds == fold for fold in np.unique(folds)]
        return cls(corpus.task, corpus.targets(), corpus.weights, held_out)

    @property
    def is_exclusive(self) -> bool:
        """Whether a text has just one label."""
        return self.task.has_classes and self.task.of_classes.is_exclusive

    @property
    def targets(self) -> Matrix:
        """The columns of `probs` that need a fit. Of a choice of two labels, that is the second."""
        return self.probs[:, 1:] if self._is_binary else self.probs

    def for_every_label(self, columns: Matrix) -> Matrix:
        """Undo `targets`: of two labels, the first has the opposite of the second's column."""
        return np.hstack([-columns, columns]) if self._is_binary else columns

    @cached_property
    def boosts(self) -> Matrix:
        """How much more a text counts for each of `targets` if it has that label.

        An SVM that decides alone learns little from a rare label's few texts, unless they count
        for more. Calibration takes back the bias that this gives.
        """
        if not isinstance(self.task, Multilabel):
            return np.ones(self.targets.shape[1], np.float32)
        shares = (self.targets.sum(0) + 1) / (len(self.targets) + 2)
        return np.asarray((1 / shares - 1) ** 0.25, np.float32)

    @cached_property
    def held_out_rows(self) -> Rows:
        """The texts that some fold holds out, in order."""
        return np.flatnonzero(np.any(self.held_out, axis=0))

    def training_rows(self, held_out: Mask | None = None) -> Rows:
        """Give the texts that a fit without these learns from, in a fixed random order."""
        rows = self._shuffled
        if self.is_sampled is not None:
            rows = rows[self.is_sampled[rows]]
        return rows if held_out is None else rows[~held_out[rows]]

    def with_enough_folds(self) -> "Folds":
        """Give only as many folds as it takes to compare fits."""
        sizes = np.cumsum([fold.sum() for fold in self.held_out])
        return replace(self, held_out=self.held_out[: sizes.searchsorted(_ENOUGH_HELD_OUT) + 1])

    def thinned(self, fingerprints: NDArray[np.uint64]) -> "Folds":
        """Give folds that hold out no more texts than calibration can use. Copies stay together."""
        step = ceil(len(self.held_out_rows) / _MOST_HELD_OUT)
        is_drawn = fingerprints % np.uint64(step) == 0
        held_out = [fold & is_drawn for fold in self.held_out]
        if sum(fold.sum() for fold in held_out) < _ENOUGH_HELD_OUT:
            return self
        return replace(self, held_out=held_out)

    def for_search(self) -> "Folds":
        """Give a sample of the texts and labels on which to compare hyperparameters.

        If there are not too many of either, it is these very folds.
        """
        folds = self
        if len(self.probs) > _ENOUGH_TEXTS:
            is_sampled = np.zeros(len(self.probs), bool)
            is_sampled[self._shuffled[:_ENOUGH_TEXTS]] = True
            held_out = [fold & is_sampled for fold in self.held_out]
            folds = replace(folds, held_out=held_out, is_sampled=is_sampled)
        step = ceil(len(self.task.names) / _ENOUGH_LABELS)
        if step > 1 and self.task.has_classes:
            folds = replace(folds, task=_every_nth(self.task, step), probs=self.probs[:, ::step])
        return folds

    def logits(self, scores: Iterable[Matrix]) -> Logits:
        """Put each fold's scores for its own texts in the order of `held_out_rows`."""
        logits = np.zeros((len(self.held_out_rows), self.targets.shape[1]), np.float32)
        for fold, fold_scores in zip(self.held_out, scores, strict=True):
            logits[fold[self.held_out_rows]] = fold_scores
        return self.for_every_label(logits)

    def calibration(self, logits: Logits) -> Calibration:
        """Calibrate the logits of `held_out_rows`.

        No text counts for more than the median one. A heavy text is often the only one of its
        class, which no fold can learn, and would make every fit look too sure.
        """
        probs = self.probs[self.held_out_rows]
        weights = np.minimum(self.weights[self.held_out_rows] / np.median(self.weights), 1)
        if not self.task.has_classes:
            return regression_calibration(logits, probs, weights)
        return calibration(self.task.of_classes, logits, probs, weights)

    @property
    def _is_binary(self) -> bool:
        return self.is_exclusive and self.probs.shape[1] == 2

    @cached_property
    def _shuffled(self) -> Rows:
        return np.random.default_rng(0).permutation(len(self.probs))


def best_setting(
    start: Setting,
    changes: Sequence[Callable[[Setting], Setting]],
    losses_of: Callable[[Setting], NDArray[np.float64]],
) -> Setting:
    """Try each change in turn on the best setting so far, and give the best at the end.

    A change must gain more than its standard error, so that a few texts leave `start` alone.
    """
    best = start
    losses = {start: losses_of(start)}
    for change in changes:
        candidate = change(best)
        if candidate in losses:
            continue
        losses[candidate] = losses_of(candidate)
        gains = losses[best] - losses[candidate]
        if gains.mean() > gains.std() / len(gains) ** 0.5:
            best = candidate
    return best


def _every_nth(task: Task, step: int) -> Task:
    """Give the task of only some of the labels."""
    if isinstance(task, Multilabel):
        return Multilabel(task.names[::step], task.pairs, task.priors[::step])
    return replace(task, names=task.names[::step])
