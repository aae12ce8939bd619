"""A support vector machine for each label, on targets that may be probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from allennlp_budget.fitting.coordinate_descent import Descent, SparseRows

Matrix = NDArray[np.float32]

_MOST_ROUNDS = 10
_MOST_SWEEPS_OF_SUPPORT = 6
# Sweeps end when one moves the duals by less than this share of their length.
_TOLERANCE = 0.1
# A sweep of all the texts that moves them less than this has found the support vectors.
_TOLERANCE_OF_ROUNDS = 0.25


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
