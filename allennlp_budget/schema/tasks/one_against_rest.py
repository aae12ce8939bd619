"""scikit-learn's SVM for each label, with their weights in one matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.svm import LinearSVC


class OneAgainstRest(BaseEstimator):  # type: ignore[misc]
    """Unlike `OneVsRestClassifier` it takes weights, and gives `coef_`."""

    def __init__(self, C: float) -> None:
        self.C = C

    def fit(self, X: Any, y: NDArray[Any], sample_weight: Any = None) -> "OneAgainstRest":
        features, labels = X.astype(np.float64), y.shape[1]
        self.coef_ = np.zeros((labels, X.shape[1]), np.float32)
        self.intercept_ = np.where(y.all(0), 1, -1).astype(np.float32)
        for label in np.flatnonzero(y.any(0) & ~y.all(0)):
            svm = LinearSVC(C=self.C, random_state=0).fit(features, y[:, label], sample_weight)
            self.coef_[label], self.intercept_[label] = svm.coef_[0], svm.intercept_[0]
        return self

    def decision_function(self, X: Any) -> NDArray[np.float32]:
        return np.asarray(X.astype(np.float32) @ self.coef_.T + self.intercept_)
