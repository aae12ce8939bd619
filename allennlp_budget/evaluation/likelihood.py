"""Weights under which logits give honest probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from allennlp_budget.evaluation.platt import platt_scaling
from allennlp_budget.schema.tasks.class_task import ClassTask, Values
from allennlp_budget.schema.tasks.task import Logits

# Keeps the weights finite where the logits make no mistake.
_RIDGE = 0.02
# A given start counts for about as much as a hundred texts.
_RIDGE_TO_A_START = 5.0
# On about this few texts, folds can find no signal where there is some.
_FEW_TEXTS = 20
_LEAST_SCALE = 0.05
# Labels are calibrated first all together and then one by one, each time from a prior: a slope and
# a bias, and the precision of each.
_USUAL_SLOPE_AND_BIAS = 4.0, 0.0
_SHARED_PRECISIONS = 0.2, 0.2
_LABEL_PRECISIONS = 0.1, 2.0
# Holds a regression's scale near 1, against the sum of its squared held-out scores.
_RIDGE_TO_ONE = 5.0


class Calibration(NamedTuple):
    """`scale * scores + shift` are honest logits. Each may be one number, or one for each label."""

    scale: Values
    shift: Values
    losses: Values
    """The loss of each held-out text under them."""


def fitted_weights(
    task: ClassTask,
    logits: Sequence[Logits],
    wanted: Values,
    start: Sequence[float] | None = None,
) -> list[float]:
    """Give the non-negative weights under which the sum of the logits has the best likelihood.

    The fewer the texts, the nearer the weights stay to `start`.
    """
    # Shape: (stages, texts * labels)
    flat = np.stack(logits).astype(np.float64).reshape(len(logits), -1)
    ridge = _RIDGE if start is None else _RIDGE_TO_A_START
    prior = np.zeros(len(logits)) if start is None else np.array(start)

    def loss_and_gradient(weights: Values) -> tuple[float, Values]:
        summed = np.einsum("s,sn->n", weights, flat).reshape(wanted.shape)
        losses, gradients = task.cross_entropy(summed, wanted)
        gaps = weights - prior
        gradient = np.einsum("sn,n->s", flat, gradients.ravel()) + 2 * ridge * gaps
        return losses.sum() + ridge * gaps @ gaps, gradient

    bounds = [(1e-3, None)] * len(logits)
    result = minimize(loss_and_gradient, np.ones(len(logits)), jac=True, bounds=bounds)
    return [round(weight, 4) for weight in result.x.tolist()]


def calibration(task: ClassTask, scores: Logits, wanted: Logits, weights: Values) -> Calibration:
    """Calibrate an SVM's held-out scores. `weights` says how much each text counts."""
    if task.is_exclusive:
        scale = _softmax_scale(task, scores, wanted, weights)
        shift = np.zeros((), np.float32)
    else:
        scale, shift = _scale_and_shift_by_label(task, scores, wanted, weights)
    losses, _ = task.cross_entropy(scale * scores + shift, wanted)
    return Calibration(scale, shift, weights * losses)


def regression_calibration(scores: Logits, targets: Logits, weights: Values) -> Calibration:
    """Give each target the scale under which a ridge's held-out scores have the least error."""
    weighted = weights[:, None] * scores
    covariances = (weighted * targets).sum(0) + _RIDGE_TO_ONE
    variances = (weighted * scores).sum(0) + _RIDGE_TO_ONE
    scale = np.maximum(covariances / variances, _LEAST_SCALE).astype(np.float32)
    losses = np.square(scale * scores - targets).mean(1)
    return Calibration(scale, np.zeros_like(scale), weights * losses)


def _softmax_scale(task: ClassTask, scores: Logits, wanted: Logits, weights: Values) -> Values:
    """As in Platt's method, one more text is taken to be wrong: no few can show certainty."""
    # Where only some labels are compared, the texts of the others have no say.
    has_label = wanted.any(1)
    texts = int(has_label.sum())
    smoothed = (texts * wanted[has_label] + 1 / wanted.shape[1]) / (texts + 1)
    scale = _FEW_TEXTS / (_FEW_TEXTS + texts)
    if texts:
        [fitted] = fitted_weights(task, [scores[has_label]], smoothed * weights[has_label, None])
        scale = max(scale, fitted, _LEAST_SCALE)
    return np.array(scale, np.float32)


def _scale_and_shift_by_label(
    task: ClassTask, scores: Logits, wanted: Logits, weights: Values
) -> tuple[Values, Values]:
    """Give Platt's slope and bias for each label, held near those that all the labels share."""
    labels = scores.shape[1]
    means = scores.mean(0)
    centred = scores - means
    prior_log_odds = -task.logits_for(np.full(labels, 0.5))
    shared = platt_scaling(
        centred.reshape(-1, 1),
        wanted.reshape(-1, 1),
        _USUAL_SLOPE_AND_BIAS,
        _SHARED_PRECISIONS,
        weights.repeat(labels),
        np.tile(prior_log_odds, len(scores))[:, None],
    )
    slopes, biases = platt_scaling(
        centred, wanted, shared[:, 0].tolist(), _LABEL_PRECISIONS, weights, prior_log_odds
    )
    slopes = np.maximum(slopes, _LEAST_SCALE)
    return slopes.astype(np.float32), (biases - slopes * means).astype(np.float32)
