import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from allennlp_budget.api import Classifier, load
from allennlp_budget.data.numbers import weight_of
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.recipe import config_for
from allennlp_budget.fitting.sklearn_targets import Form, Targets, names_of
from allennlp_budget.fitting.split import check_trainable, parts_of
from allennlp_budget.fitting.weighting import BALANCED, weighted
from allennlp_budget.inference.locating import ARCHIVE
from allennlp_budget.inference.tables import listed
from allennlp_budget.runs import as_installed, train_in
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks import task_over

_PROMISES = "max_drop", "max_error", "min_recall"


class BudgetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`allennlp-budget train` as a scikit-learn estimator on raw texts.

    `budget`, `vocab_size`, `max_words`, `selector`, `max_drop`, `max_error` and `min_recall` apply
    at prediction, and can be changed without refitting. The others are those of the command, and
    `config="linear"` is its `--linear`. For several labels, `y` is a matrix of 0 and 1, or a list
    of labels for each text; `predict` gives the same form.
    """

    _form: Form = "one"

    def __init__(
        self,
        budget: float | Literal["auto"] = 1.0,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        max_drop: float | None = None,
        max_error: float | Mapping[Any, float] | None = None,
        min_recall: Mapping[Any, float] | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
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
        self.min_recall = min_recall
        self.class_weight = class_weight
        self.config = config
        self.vectors = vectors
        self.overrides = overrides
        self.device = device
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> "BudgetClassifier":
        if self.budget != AUTO:
            checked_fraction(self.budget)
        promises = {name: getattr(self, name) for name in _PROMISES}
        is_promising = Settings(**promises).promise
        texts, targets = _texts(X), Targets.of(y)
        if not texts or len(texts) != len(targets.codes):
            raise InputError(f"X has {len(texts)} texts, and y has {len(targets.codes)} labels")
        classes, names = targets.classes, names_of(targets.classes)
        weights: Sequence[float | None] = [None] * len(texts)
        if sample_weight is not None:
            weights = _weights(sample_weight, len(texts), "sample_weight")
        given = zip(texts, targets.labels(names), weights, strict=True)
        records = [Record((text,), label, weight=own) for text, label, own in given if own != 0]
        by_class = self._class_weights(classes, names)
        if isinstance(by_class, dict):
            records = [each for each in records if by_class.get(str(each.label)) != 0]
        if not records:
            raise InputError("every text has a weight of 0")
        task = task_over(CLASSIFICATION if targets.form == "one" else MULTILABEL, records)
        check_trainable(task, records, "y")
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31))
        options = TrainOptions(self.config, seed, self.device, self.vectors, self.overrides or {})
        options = as_installed(options)
        parts = parts_of(task, records, seed, options.has_linear_answers and not is_promising)
        parts = weighted(task, parts, by_class)
        generators = nullcontext() if options.is_linear else _generators_kept()
        with TemporaryDirectory() as folder, generators:
            engine = train_in(Path(folder), task, parts, config_for(task, parts, options))
            self._model = Classifier(engine)
            self.archive_ = None if options.is_linear else Path(folder, ARCHIVE).read_bytes()
        self.classes_, self._names, self._form = classes, names, targets.form
        return self

    def _class_weights(
        self, classes: NDArray[Any], names: list[str]
    ) -> str | dict[str, float] | None:
        given, own = self.class_weight, dict(zip(classes.tolist(), names, strict=True))
        if given is None or given == BALANCED:
            return given
        if not isinstance(given, Mapping):
            raise InputError(
                f'class_weight must be "balanced" or class → weight, not {shown(given)}'
            )
        # A fold may lack a class. scikit-learn too objects only if one is left without a weight.
        if (strange := [e for e in given if e not in own]) and own.keys() - given.keys():
            raise InputError(f"class_weight names {shown(strange)}, but y has {shown(list(own))}")
        weights = _weights(list(given.values()), len(given), "class_weight")
        return {own[key]: each for key, each in zip(given, weights, strict=True) if key in own}

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        rows = [
            [(each.probs or {}).get(name, 0) for name in self._names] for each in self._answers(X)
        ]
        return np.array(rows, np.float64).reshape(-1, len(self._names))

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Under `max_error` it is an array of objects, with None where the model abstains."""
        answers = self._answers(X)
        places = {name: at for at, name in enumerate(self._names)}
        classes = self.classes_
        if self._form != "one":
            matrix = np.zeros((len(answers), len(classes)), int)
            for row, each in zip(matrix, answers, strict=True):
                row[[places[name] for name in each.labels or ()]] = 1
            if self._form == "matrix":
                return matrix
            return np.fromiter((classes[row > 0].tolist() for row in matrix), object, len(matrix))
        if self.max_error is not None:
            classes = np.append(classes.astype(object), [None])
        return np.asarray(classes[[-1 if e.label is None else places[e.label] for e in answers]])

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of the texts that get just their labels. To abstain is to miss."""
        if self._form == "lists":
            are_right = [set(a) == set(b) for a, b in zip(self.predict(X), y, strict=True)]
        elif self.max_error is not None and self._form == "one":
            truths = Targets.of(y)
            are_right = self.predict(X) == truths.classes[truths.codes]
        else:
            return float(super().score(X, y, sample_weight))
        return float(np.average(are_right, weights=sample_weight))

    def _answers(self, X: Iterable[str]) -> list[Prediction]:
        check_is_fitted(self)
        names = dict(zip(self.classes_.tolist(), self._names, strict=True))
        promises = {name: getattr(self, name) for name in _PROMISES}
        for name, given in promises.items():
            if isinstance(given, Mapping):
                promises[name] = {names.get(label, label): each for label, each in given.items()}
        is_promising = any(each is not None for each in promises.values())
        return self._model.predict(
            _texts(X),
            None if is_promising and self.budget == 1 else self.budget,
            vocab_size=self.vocab_size,
            max_words=self.max_words,
            selector=self.selector,
            spans=False,
            **promises,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    # A pickle holds the model's files, whose formats are versioned, and not torch's objects.
    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state and self._model._engine.stored is None:
            del state["_model"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict.fromkeys([*_PROMISES, "class_weight"]) | state)
        if "archive_" in state and "_model" not in state:
            with TemporaryDirectory() as folder:
                Path(folder, ARCHIVE).write_bytes(state["archive_"])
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


def _weights(given: Any, count: int, name: str) -> list[float]:
    values = np.asarray(given, object).ravel().tolist()
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} weights, and X has {count} texts")
    with located(name):
        return list(map(weight_of, values))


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
