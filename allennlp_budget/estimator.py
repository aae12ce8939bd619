import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d

from allennlp_budget.api import load
from allennlp_budget.data.labels import Labels
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.locating import ARCHIVE
from allennlp_budget.inference.tables import listed
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.labels import CLASSIFICATION
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks import task_over
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.training.recipe import TrainOptions, config_for
from allennlp_budget.training.run import check_trainable, train_in
from allennlp_budget.training.split import parts_of


class BudgetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`allennlp-budget train` as a scikit-learn estimator on raw texts.

    `budget`, `vocab_size`, `max_words`, `selector`, `max_drop` and `max_error` apply at prediction,
    and can be changed without refitting. The others are those of the command.
    """

    def __init__(
        self,
        budget: float | Literal["auto"] = 1.0,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        max_drop: float | None = None,
        max_error: float | Mapping[Any, float] | None = None,
        config: str | None = None,
        vectors: str | None = None,
        overrides: dict[str, Any] | None = None,
        device: str = "cpu",
        random_state: Any = 13,
    ) -> None:
        self.budget = budget
        self.vocab_size = vocab_size
        self.max_words = max_words
        self.selector = selector
        self.max_drop = max_drop
        self.max_error = max_error
        self.config = config
        self.vectors = vectors
        self.overrides = overrides
        self.device = device
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any) -> "BudgetClassifier":
        if self.budget != AUTO:
            checked_fraction(self.budget)
        is_promising = Settings(max_drop=self.max_drop, max_error=self.max_error).promise
        texts, y = _texts(X), _labels(y)
        if not texts or len(texts) != len(y):
            raise InputError(f"X has {len(texts)} texts, and y has {len(y)} labels")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        given = Classification(list(map(str, classes)))
        check_trainable(given, [Record((), str(label)) for label in y], "y")
        names = _names_of(classes)
        records = [Record((text,), names[code]) for text, code in zip(texts, codes, strict=True)]
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31))
        options = TrainOptions(self.config, seed, self.device, self.vectors, self.overrides or {})
        task = task_over(CLASSIFICATION, records)
        parts = parts_of(task, records, seed, options.has_join and not is_promising)
        with TemporaryDirectory() as folder, _generators_kept():
            path = train_in(Path(folder), parts, config_for(task, parts, options))
            self.archive_, self._model = path.read_bytes(), load(path)
        self.classes_, self._names = classes, names
        return self

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        rows = [[(each.probs or {})[name] for name in self._names] for each in self._answers(X)]
        return np.array(rows, np.float64).reshape(-1, len(self._names))

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Under `max_error` it is an array of objects, with None where the model abstains."""
        answers = self._answers(X)
        places = {name: at for at, name in enumerate(self._names)}
        classes = self.classes_
        if self.max_error is not None:
            classes = np.append(classes.astype(object), [None])
        return np.asarray(classes[[-1 if e.label is None else places[e.label] for e in answers]])

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of the texts that get their label. To abstain is to miss."""
        if self.max_error is None:
            return float(super().score(X, y, sample_weight))
        return float(np.average(self.predict(X) == _labels(y), weights=sample_weight))

    def _answers(self, X: Iterable[str]) -> list[Prediction]:
        check_is_fitted(self)
        max_error = self.max_error
        if isinstance(max_error, Mapping):
            names = dict(zip(self.classes_.tolist(), self._names, strict=True))
            max_error = {names.get(label, label): each for label, each in max_error.items()}
        is_promising = self.max_drop is not None or max_error is not None
        return self._model.predict(
            _texts(X),
            None if is_promising and self.budget == 1 else self.budget,
            vocab_size=self.vocab_size,
            max_words=self.max_words,
            selector=self.selector,
            max_drop=self.max_drop,
            max_error=max_error,
            spans=False,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    # A pickle holds the archive, whose format is versioned, and not torch's objects.
    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"max_drop": None, "max_error": None} | state)
        if "archive_" in state:
            with TemporaryDirectory() as folder:
                Path(folder, ARCHIVE).write_bytes(self.archive_)
                self._model = load(folder)


@contextmanager
def _generators_kept() -> Iterator[None]:
    """Training seeds the global generators, which the caller may be drawing from too."""
    import torch

    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


def _labels(y: Any) -> NDArray[Any]:
    """Among strings NumPy would turn NaN into the label "nan", and pandas' Int64 into floats."""
    y = y.to_pylist() if hasattr(y, "to_pylist") else y
    y = y.astype(object).to_numpy().tolist() if hasattr(y, "iloc") else y
    for row, label in enumerate(np.ravel(np.asarray(y, object)) if y is not None else ()):
        if label is None or str(label != label) != "False":  # For pandas' NA that is NA again.
            raise InputError(f"y[{row}] must be a label, not {shown(label)}")
    return np.asarray(column_or_1d(y, warn=True))


def _names_of(classes: NDArray[Any]) -> list[str]:
    """The archive's labels. Its reader would join "Good" with "good", two classes here."""
    with suppress(InputError):
        labels = Labels((("y", str(each)) for each in classes), CLASSIFICATION)
        names = [labels.clean(str(each))[0] for each in classes]
        if None not in names and len(set(names)) == len(names):
            return list(map(str, names))
    return [f"classes_[{place}]" for place in range(len(classes))]


def _texts(X: Any) -> list[str]:
    if getattr(X, "ndim", 1) == 2:
        if X.shape[1] != 1:
            raise InputError(f"X must have one column of texts, not {X.shape[1]}")
        X = np.asarray(X)[:, 0]
    texts = listed(X, "BudgetClassifier")
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"X[{row}] must be a string, not {shown(text)}")
    return texts
