"""scikit-learn's own linear model for each task: an SVM, an SVM for each label, or a ridge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Codes


def linear_model(task: Task, l2: float) -> Any:
    """Give an unfitted model of the task's codes, with this weight on its penalty."""
    if isinstance(task, Multilabel):
        return OneAgainstRest(1 / l2)
    return LinearSVC(C=1 / l2, random_state=0) if task.has_classes else Ridge(l2 / 2)


def linear_answers(task: Task, model: Any, features: Any, truths: Codes) -> Codes:
    """Give a fitted model's answers as codes.

    Several labels get the one threshold that is best for these very texts, which flatters it.
    """
    if not isinstance(task, Multilabel):
        return np.asarray(model.predict(features).reshape(truths.shape))
    scores = model.decision_function(features)
    order = (-scores).argsort(axis=None)
    hits = task.one_hot(truths).ravel()[order].cumsum()
    best = (hits / (np.arange(1, len(order) + 1) + truths.sum())).argmax()
    return np.asarray(scores >= scores.ravel()[order[best]])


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
