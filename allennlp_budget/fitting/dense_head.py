"""An SVM on an encoder's states."""

from dataclasses import dataclass

import numpy as np

from allennlp_budget.fitting.cross_validation import Folds, Mask, best_setting
from allennlp_budget.fitting.hinge import Matrix, fit_dense_hinge
from allennlp_budget.fitting.parallel import map_label_blocks
from allennlp_budget.schema.tasks.task import Logits

_BIAS_FEATURE = 0.17
_USUAL_COST = 0.5
_LABELS_IN_A_BLOCK = 32


@dataclass(frozen=True)
class Head:
    """A linear layer from an encoder's states to calibrated logits."""

    weights: Matrix
    """(dim, labels)"""
    bias: Matrix
    held_out: Logits
    """Each text's logits from a fit that had not seen it, or zeros if no fold holds it out."""

    def __call__(self, states: Matrix) -> Logits:
        return states @ self.weights + self.bias


def spread_out(states: Matrix) -> tuple[Matrix, Matrix]:
    """Give the mean, and scales under which both layers' halves vary alike and the whole by 1."""
    mean = states.mean(0)
    halves = np.square(states - mean).mean(0).reshape(2, -1)
    return mean, ((2 * halves.sum(1) + 1e-9) ** -0.5).repeat(halves.shape[1])


def fitted_head(states: Matrix, folds: Folds) -> Head:
    """Fit a head to the texts' states. The folds choose its penalty, and calibrate it."""
    mean, scales = spread_out(states)
    features = np.hstack([(states - mean) * scales, np.full_like(states[:, :1], _BIAS_FEATURE)])

    sample = folds.with_enough_folds().for_search()
    cost = best_setting(
        _USUAL_COST,
        [lambda cost: cost / 4, lambda cost: cost * 4],
        lambda cost: sample.calibration(_held_out_logits(features, cost, sample)).losses,
    )
    logits = _held_out_logits(features, cost, folds)
    scale, shift, _ = folds.calibration(logits)
    held_out = np.zeros(folds.probs.shape, np.float32)
    held_out[folds.held_out_rows] = scale * logits + shift

    solution = scale * folds.for_every_label(_fitted_weights(features, cost, folds, None))
    weights = solution[:-1] * scales[:, None]
    return Head(weights, solution[-1] * _BIAS_FEATURE - mean @ weights + shift, held_out)


def _held_out_logits(features: Matrix, cost: float, folds: Folds) -> Logits:
    return folds.logits(
        features[held_out] @ _fitted_weights(features, cost, folds, held_out)
        for held_out in folds.held_out
    )


def _fitted_weights(features: Matrix, cost: float, folds: Folds, held_out: Mask | None) -> Matrix:
    rows = folds.training_rows(held_out)
    training = features[rows].astype(np.float32)
    costs = (cost * folds.weights[rows, None]).astype(np.float32)
    boosts = folds.boosts

    def fit_block(labels: slice) -> Matrix:
        targets = folds.targets[rows, labels]
        return fit_dense_hinge(training, costs * targets * boosts[labels], costs * (1 - targets))

    return np.hstack(map_label_blocks(fit_block, folds.targets.shape[1], _LABELS_IN_A_BLOCK))
