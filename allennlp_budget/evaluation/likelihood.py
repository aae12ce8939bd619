"""Weights under which logits give honest probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from allennlp_budget.schema.tasks.class_task import ClassTask, Values
from allennlp_budget.schema.tasks.task import Logits

# Keeps the weights finite where the logits make no mistake.
_RIDGE = 0.02
# A given start counts for about as much as a hundred texts.
_RIDGE_TO_A_START = 5.0
# On about this few texts, folds can find no signal where there is some.
_FEW = 20
# Holds a label's own slope and bias near those that all the labels share.
_RIDGE_TO_ALL = np.array([0.1, 2.0])
_USUAL_SLOPE = 4.0


class Calibration(NamedTuple):
    """`scale * scores + shift` are honest logits. Each may be one number, or one for each label."""

    scale: Values
    shift: Values
    losses: Values
    """Each held-out text's."""


def fitted_weights(
    task: ClassTask,
    logits: Sequence[Logits],
    wanted: Values,
    start: Sequence[float] | None = None,
) -> list[float]:
    """The non-negative weights under which the sum of the logits gives the best likelihood.

    The fewer the texts, the nearer the weights stay to `start`.
    """
    # Shape: (stages, texts * labels)
    flat = np.stack(logits).astype(np.float64).reshape(len(logits), -1)
    ridge, usual = (_RIDGE, 0.0) if start is None else (_RIDGE_TO_A_START, np.array(start))

    def loss(weights: Values) -> tuple[float, Values]:
        losses, slopes = task.cross_entropy((weights @ flat).reshape(wanted.shape), wanted)
        gaps = weights - usual
        return losses.sum() + ridge * gaps @ gaps, flat @ slopes.ravel() + 2 * ridge * gaps

    first, bounds = np.ones(len(logits)), [(1e-3, None)] * len(logits)
    return [round(each, 4) for each in minimize(loss, first, jac=True, bounds=bounds).x.tolist()]


def calibration(task: ClassTask, scores: Logits, wanted: Logits, weights: Values) -> Calibration:
    """Of an SVM's held-out scores. `weights` are the texts' own.

    As in Platt's method, one more text is taken to be wrong: no few can show certainty.
    """
    if task.is_exclusive:
        smoothed = (len(wanted) * wanted + 1 / wanted.shape[1]) / (len(wanted) + 1)
        [fitted] = fitted_weights(task, [scores], smoothed * weights[:, None])
        scale, shift = np.float32(max(0.05, _FEW / (_FEW + len(wanted)), fitted)), np.float32(0)
    else:
        scale, shift = _for_each_label(task, scores, wanted, weights)
    losses = weights * task.cross_entropy(scale * scores + shift, wanted)[0]
    return Calibration(np.asarray(scale), np.asarray(shift), losses)


def _for_each_label(task: ClassTask, scores: Logits, wanted: Logits, weights: Values) -> Values:
    """Platt's slope and bias: first those of all the labels together, and then each one's own."""
    middle = scores.mean(0)
    own, priors = scores - middle, -task.logits_for(np.full(len(middle), 0.5))

    def solved(usual: Values, ridge: Values, is_shared: bool) -> Values:
        found = usual.copy()
        for _ in range(25):  # Newton's method, with short steps.
            chances = expit(found[0] * own + (found[1] + priors))
            errors, bends = chances - wanted, chances * (1 - chances)
            terms = errors * own, errors, bends * own * own, bends * own, bends
            sums = np.array([weights @ each for each in terms], np.float64)
            sums = sums.sum(1, keepdims=True) if is_shared else sums
            by_slope, by_bias = sums[:2] + ridge[:, None] * (found - usual)
            a, b, c = sums[2] + ridge[0], sums[3], sums[4] + ridge[1]
            step = np.array([c * by_slope - b * by_bias, a * by_bias - b * by_slope]) / (
                a * c - b * b
            )
            size = np.abs(step).max(0)
            found -= step / np.maximum(1, size)
            if size.max() < 0.01:
                break
        return found

    shared = solved(np.array([[_USUAL_SLOPE], [0]], np.float32), np.array([0.2, 0.2]), True)
    slopes, biases = solved(shared.repeat(len(middle), 1), _RIDGE_TO_ALL, False)
    slopes = np.maximum(slopes, 0.05)
    return np.array([slopes, biases - slopes * middle], np.float32)
