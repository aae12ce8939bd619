"""Weights under which logits give honest probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from allennlp_budget.schema.tasks.task import Logits

# Keeps the weights finite where the logits make no mistake.
_RIDGE = 0.02
# A given start counts for about as much as a hundred texts.
_RIDGE_TO_A_START = 5.0
# On about this few texts, folds can find no signal where there is some.
_FEW = 20


def fitted_weights(
    logits: Sequence[Logits], truths: NDArray[Any], start: Sequence[float] | None = None
) -> list[float]:
    """The non-negative weights under which the sum of the logits gives the best likelihood.

    `truths` has each text's probabilities, or its label's code. A code below 0 is a label that no
    logit stands for. The fewer the texts, the nearer the weights stay to `start`.
    """
    # Shape: (stages, texts, labels)
    stacked = np.stack(logits).astype(np.float64)
    if truths.ndim == 1:
        stacked = stacked[:, truths >= 0]
        truths = truths[truths >= 0, None] == np.arange(stacked.shape[2])
    flat, shares = stacked.reshape(len(logits), -1), truths.sum(1)
    wanted = flat @ truths.ravel()
    ridge, usual = (_RIDGE, 0.0) if start is None else (_RIDGE_TO_A_START, np.array(start))

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        totals, gaps = (weights @ flat).reshape(truths.shape), weights - usual
        highest = totals.max(1, keepdims=True)
        probs = np.exp(totals - highest)
        sums = probs.sum(1)
        probs *= (shares / sums)[:, None]
        own = shares @ (np.log(sums) + highest[:, 0]) - weights @ wanted
        return own + ridge * gaps @ gaps, flat @ probs.ravel() - wanted + 2 * ridge * gaps

    first, bounds = np.ones(len(logits)), [(1e-3, None)] * len(logits)
    return [round(each, 4) for each in minimize(loss, first, jac=True, bounds=bounds).x.tolist()]


def calibration(logits: Logits, probs: NDArray[np.float32]) -> tuple[float, NDArray[np.float64]]:
    """The scale for held-out `logits`, and each text's loss under it.

    As in Platt's method, one more text is taken to be wrong: no few can show certainty.
    """
    smoothed = (len(probs) * probs + 1 / probs.shape[1]) / (len(probs) + 1)
    scale = max(0.05, _FEW / (_FEW + len(probs)), *fitted_weights([logits], smoothed))
    return scale, -(probs * log_softmax(scale * logits, axis=1)).sum(1)
