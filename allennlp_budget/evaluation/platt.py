"""Platt scaling: a logistic regression on one score, here under a Gaussian prior."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from allennlp_budget.schema.tasks.class_task import Values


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
    """
    row_weights = np.ones((len(scores), 1)) if weights is None else weights[:, None]
    means = np.array(prior)[:, None]
    penalties = np.array(precisions)[:, None]
    start = means.repeat(scores.shape[1], 1)

    # A rare label's loss is far flatter than a common one's, so each gets its own units.
    probs = expit(start[0] * scores + start[1] + offsets)
    spread = row_weights * probs * (1 - probs)
    units = (np.array([(spread * scores**2).sum(0), spread.sum(0)]) + penalties) ** -0.5

    def loss_and_gradient(flat: Values) -> tuple[float, Values]:
        steps = flat.reshape(start.shape) * units
        slopes, biases = start + steps
        log_odds = slopes * scores + biases + offsets
        small = np.exp(-np.abs(log_odds))
        losses = np.maximum(log_odds, 0) + np.log1p(small) - outcomes * log_odds
        errors = row_weights * (np.where(log_odds > 0, 1, small) / (1 + small) - outcomes)
        gradient = np.array([(errors * scores).sum(0), errors.sum(0)]) + penalties * steps
        loss = (row_weights * losses).sum() + (penalties * steps**2).sum() / 2
        return loss, (gradient * units).ravel()

    result = minimize(
        loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"gtol": 0.01}
    )
    return np.asarray(start + result.x.reshape(start.shape) * units)
