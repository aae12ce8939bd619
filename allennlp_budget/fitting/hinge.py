"""A support vector machine for each label, on targets that may be probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from allennlp_budget.fitting.coordinate_descent import Descent, SparseRows

Matrix = NDArray[np.float32]

_MOST_ROUNDS = 10
_MOST_SWEEPS_OF_SUPPORT = 6
# Sweeps end when one moves the duals by less than this share of their length.
_TOLERANCE = 0.1
# A sweep of all the texts that moves them less than this has found the support vectors.
_TOLERANCE_OF_ROUNDS = 0.25
# L-BFGS ends when a step lowers the loss by less than this share.
_DENSE_TOLERANCE = 1e-3


def fit_hinge(
    features: csr_matrix, targets: Matrix, costs: Matrix, boosts: Matrix, variances: Matrix
) -> Matrix:
    """Give the weights, as (features, labels). The texts should come in a random order.

    A label's weights w minimise the sum of w² / (2 variance) over the features, plus the sum of
    cost (boost p (1 - s)₊² + (1 - p) (1 + s)₊²) over the texts, where p is a text's target and s
    its score. `targets` is (texts, labels), and `variances` is (features, labels).

    This is liblinear's problem and method. `LinearSVC` would need a rescaled copy of the features
    for each label, and two copies of each text whose target is a probability.
    """
    rows = SparseRows(features)
    weights = []
    for label, boost in enumerate(boosts):
        target = targets[:, label]
        descent = Descent(
            rows, costs * target * boost, costs * (1 - target), variances[:, label].copy()
        )
        _minimise(descent)
        weights.append(descent.weights)
    return np.column_stack(weights)


def fit_dense_hinge(features: Matrix, positive_costs: Matrix, negative_costs: Matrix) -> Matrix:
    """Give the weights for dense features, on which matrix products beat coordinate descent.

    The loss is `fit_hinge`'s with variances of 1. The costs, each (texts, labels), are those of
    (1 - s)₊² and of (1 + s)₊².
    """
    shape = (features.shape[1], positive_costs.shape[1])

    def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = features @ flat.reshape(shape).astype(np.float32)
        too_low = np.maximum(1 - scores, 0)
        too_high = np.maximum(1 + scores, 0)
        loss = (positive_costs * too_low**2 + negative_costs * too_high**2).sum(dtype=np.float64)
        gradient = features.T @ (2 * (negative_costs * too_high - positive_costs * too_low))
        return float(loss + flat @ flat / 2), gradient.ravel() + flat

    options = {"ftol": _DENSE_TOLERANCE, "maxcor": 5}
    start = np.zeros(shape).ravel()
    result = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(result.x.reshape(shape), np.float32)


def _minimise(descent: Descent) -> None:
    """Sweep all the texts now and then, and in between only the support vectors."""
    generator = np.random.default_rng(0)
    all_rows = np.arange(len(descent.duals), dtype=np.int64)
    for _ in range(_MOST_ROUNDS):
        change = _relative_change(descent, all_rows)
        is_last_round = change <= _TOLERANCE_OF_ROUNDS
        for _ in range(_MOST_SWEEPS_OF_SUPPORT):
            if change <= _TOLERANCE:
                break
            change = _relative_change(descent, generator.permutation(all_rows[descent.duals != 0]))
        if is_last_round:
            return


def _relative_change(descent: Descent, rows: NDArray[np.int64]) -> float:
    """Sweep these texts, and give how far the duals moved as a share of their length."""
    squared_change = descent.sweep(rows)
    return float(np.sqrt(squared_change / (np.square(descent.duals).sum() + 1e-30)))
