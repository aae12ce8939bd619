"""An SVM on an encoder's states."""

from dataclasses import dataclass

import numpy as np

from allennlp_budget.fitting.cross_validation import (
    Folds,
    Mask,
    best_setting,
    for_every_label,
    label_blocks,
    parallel_map,
)
from allennlp_budget.fitting.hinge import Matrix, fit_hinge
from allennlp_budget.schema.tasks.task import Logits

_CONSTANT = 0.17  # The feature behind the bias.


@dataclass(frozen=True)
class Head:
    weights: Matrix
    """(dim, labels)"""
    bias: Matrix
    held_out: Logits
    """The logits of the folds' texts, each from a fit that had not seen it."""

    def __call__(self, states: Matrix) -> Logits:
        return states @ self.weights + self.bias


def spread_out(states: Matrix) -> tuple[Matrix, Matrix]:
    """The mean and the scales under which both layers' halves vary alike, and the whole by 1."""
    mean = states.mean(0)
    halves = np.square(states - mean).mean(0).reshape(2, -1)
    return mean, ((2 * halves.sum(1) + 1e-9) ** -0.5).repeat(halves.shape[1])


def fitted_head(states: Matrix, folds: Folds) -> Head:
    mean, scales = spread_out(states)
    features = np.hstack([(states - mean) * scales, np.full_like(states[:, :1], _CONSTANT)])

    def weights(cost: float, is_in: Mask) -> Matrix:
        own, targets = features[is_in], folds.targets[is_in]

        def block(labels: slice) -> Matrix:
            wanted, costs = targets[:, labels].copy(), cost * folds.weights[is_in]
            found = fit_hinge(lambda a: own @ (own.T @ a), wanted, costs, folds.boosts[labels])
            return np.asarray(own.T @ found)

        return np.hstack(parallel_map(block, label_blocks(targets.shape[1])))

    def held_out(cost: float, used: Folds) -> Logits:
        return used.logits(features[out] @ weights(cost, ~out) for out in used.held_out)

    few, ways = folds.enough(), [lambda cost: cost / 4, lambda cost: cost * 4]
    cost = best_setting(0.5, ways, lambda each: few.calibration(held_out(each, few)).losses)
    logits = held_out(cost, folds)
    by = folds.calibration(logits)
    found = by.scale * for_every_label(weights(cost, np.ones(len(states), bool)))
    own = found[:-1] * scales[:, None]
    return Head(own, found[-1] * _CONSTANT - mean @ own + by.shift, folds.calibrated(logits, by))
