"""A ridge regression for each target, by SciPy's LSQR."""

import numpy as np
from scipy.sparse import csr_matrix, diags
from scipy.sparse.linalg import aslinearoperator, lsqr

from allennlp_budget.fitting.hinge import Matrix

_MOST_STEPS = 100
_TOLERANCE = 1e-3


def fit_ridge(features: csr_matrix, targets: Matrix, costs: Matrix, variances: Matrix) -> Matrix:
    """Give the weights, as (features, targets), under `fit_hinge`'s penalty and squared loss."""
    row_scales = np.sqrt(2 * costs)
    weighted = aslinearoperator(diags(row_scales) @ features)
    weights = []
    for target, column_scales in zip(targets.T, np.sqrt(variances.T), strict=True):
        system = weighted @ aslinearoperator(diags(column_scales))
        solution, *_ = lsqr(
            system, row_scales * target, damp=1, atol=_TOLERANCE, iter_lim=_MOST_STEPS
        )
        weights.append(column_scales * solution)
    return np.column_stack(weights).astype(np.float32)
