import numpy as np
import pytest
from sklearn.svm import LinearSVC

from allennlp_budget.components.modules import hinge


def test_it_finds_liblinear_s_weights_on_soft_targets_with_texts_held_out(monkeypatch):
    monkeypatch.setattr(hinge, "_TOLERANCE", 1e-4)
    generator = np.random.default_rng(0)
    features = generator.normal(size=(40, 6)).astype("f")
    targets = np.stack([features[:, 0] > 0, generator.random(40)], 1).astype("f")
    costs = np.float32(0.5) * (np.arange(40) >= 10)
    found = hinge.fit_hinge(lambda each: features @ (features.T @ each), targets, costs)
    assert not found[:10].any()
    for own, wanted in zip((features.T @ found).T, targets[10:].T, strict=True):
        svm = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8, dual=False)
        svm.fit(np.tile(features[10:], (2, 1)), np.repeat([1, 0], 30), np.r_[wanted, 1 - wanted])
        assert own == pytest.approx(svm.coef_[0], abs=2e-3)
