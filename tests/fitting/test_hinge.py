import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from allennlp_budget.fitting import hinge, ridge
from allennlp_budget.fitting.coordinate_descent import Descent, SparseRows

GENERATOR = np.random.default_rng(0)
FEATURES = (GENERATOR.normal(size=(40, 9)) * (GENERATOR.random((40, 9)) < 0.7)).astype("f")
TARGETS = np.column_stack([FEATURES[:, 0] > 0, GENERATOR.random(40)]).astype("f")
COSTS = GENERATOR.uniform(0.1, 0.5, 40).astype("f")
VARIANCES = GENERATOR.uniform(0.2, 2, (9, 2)).astype("f")


@pytest.fixture(autouse=True)
def exact_solvers(monkeypatch):
    for name in "_TOLERANCE", "_TOLERANCE_OF_ROUNDS", "_DENSE_TOLERANCE":
        monkeypatch.setattr(hinge, name, 1e-9)
    monkeypatch.setattr(hinge, "_MOST_ROUNDS", 100)
    monkeypatch.setattr(ridge, "_TOLERANCE", 1e-6)


def test_it_finds_liblinear_s_weights_on_hard_and_soft_targets():
    boosts = np.array([3, 1], "f")
    weights = hinge.fit_hinge(csr_matrix(FEATURES), TARGETS, COSTS, boosts, VARIANCES)
    for label, target in enumerate(TARGETS.T):
        scales = np.sqrt(VARIANCES[:, label])
        costs = np.append(COSTS * target * boosts[label], COSTS * (1 - target))
        svm = LinearSVC(fit_intercept=False, tol=1e-8, dual=False)
        svm.fit(np.tile(FEATURES * scales, (2, 1)), np.repeat([1, 0], 40), costs)
        assert weights[:, label] == pytest.approx(svm.coef_[0] * scales, abs=1e-3)


def test_dense_features_get_the_same_weights():
    dense = hinge.fit_dense_hinge(
        FEATURES, COSTS[:, None] * TARGETS, COSTS[:, None] * (1 - TARGETS)
    )
    ones = np.ones_like(VARIANCES)
    sparse = hinge.fit_hinge(csr_matrix(FEATURES), TARGETS, COSTS, ones[0], ones)
    assert dense == pytest.approx(sparse, abs=2e-3)


def test_the_ridge_finds_scikit_learn_s_weights():
    weights = ridge.fit_ridge(csr_matrix(FEATURES), TARGETS, COSTS, VARIANCES)
    for column, target in enumerate(TARGETS.T):
        scales = np.sqrt(VARIANCES[:, column])
        peer = Ridge(0.5, fit_intercept=False).fit(FEATURES * scales, target, COSTS)
        assert weights[:, column] == pytest.approx(peer.coef_ * scales, abs=2e-3)


def test_the_solver_refuses_rows_and_columns_that_are_out_of_range():
    matrix = csr_matrix(FEATURES)
    descent = Descent(SparseRows(matrix), COSTS, COSTS, VARIANCES[:, 0].copy())
    with pytest.raises(ValueError, match="out of range"):
        descent.sweep(np.array([40]))
    matrix.indices[0] = 9
    with pytest.raises(ValueError, match="< 9"):
        SparseRows(matrix)
