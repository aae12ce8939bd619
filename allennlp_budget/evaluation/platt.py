"""Platt scaling: a logistic regression on one score, here under a Gaussian prior."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from allennlp_budget.schema.tasks.class_task import Values

_MOST_STEPS = 25
_TOLERANCE = 0.01


def platt_scaling(
    scores: Values,
    outcomes: Values,
    prior: Sequence[float],
    precisions: Sequence[float],
    weights: Values | None = None,
    offsets: Values | float = 0.0,
) -> Values:
    """Give the likeliest slope and bias of each column, as (2, columns).

    An outcome's log-odds are `slope * score + bias + offset`. `scores` and `outcomes` are (texts,
    columns). `prior` has the mean of the slope and of the bias, and `precisions` their precisions.

    It takes Newton's steps in all the columns at once, which is eight times as fast as L-BFGS.
    """
    row_weights = np.ones(len(scores), scores.dtype) if weights is None else weights
    means = np.array(prior)[:, None]
    penalties = np.array(precisions)[:, None]
    solution = means.repeat(scores.shape[1], 1)

    def total(values: Values) -> Values:
        return np.asarray(np.einsum("t,tc->c", row_weights, values), np.float64)

    for _ in range(_MOST_STEPS):
        slopes, biases = solution.astype(scores.dtype)
        probs = expit(slopes * scores + (biases + offsets))
        errors = probs - outcomes
        gradients = np.array([total(errors * scores), total(errors)])
        gradients += penalties * (solution - means)

        variances = probs * (1 - probs)
        mixed = total(variances * scores)
        # Shape: (2, 2, columns)
        hessians = np.array([[total(variances * scores**2), mixed], [mixed, total(variances)]])
        hessians += np.diag(precisions)[:, :, None]
        steps = np.linalg.solve(hessians.T, gradients.T[:, :, None])[:, :, 0].T

        lengths = np.abs(steps).max(0)
        solution -= steps / np.maximum(1, lengths)  # A long step can overshoot.
        if lengths.max() < _TOLERANCE:
            break
    return solution
