"""A ridge regression for each target, by SciPy's conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from allennlp_budget.fitting.hinge import Matrix

_MOST_STEPS = 100
_TOLERANCE = 0.01


def fit_ridge(kernel: Callable[[Matrix], Matrix], targets: Matrix, costs: Matrix) -> Matrix:
    """Give each text's dual coefficient for each target, as `fit_hinge` does for labels."""
    roots = np.sqrt(2 * costs)[:, None]

    def product(flat: Matrix) -> Matrix:
        return flat + (roots * kernel(roots * flat.reshape(targets.shape))).ravel()

    system = LinearOperator((targets.size, targets.size), product, dtype=np.float32)
    solution, _ = cg(system, (roots * targets).ravel(), rtol=_TOLERANCE, maxiter=_MOST_STEPS)
    return np.asarray(roots * solution.reshape(targets.shape), np.float32)
