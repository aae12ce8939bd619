"""scikit-learn's `y`, as a model's labels and back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from allennlp_budget.data.labels import Labels
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import CLASSIFICATION, Label

Form = Literal["one", "matrix", "lists"]


@dataclass(frozen=True)
class Targets:
    form: Form
    classes: NDArray[Any]
    codes: NDArray[Any]
    """Each text's place among `classes`. For several labels, (texts, classes) of 0 and 1."""

    @classmethod
    def of(cls, y: Any) -> "Targets":
        y = y.toarray() if issparse(y) else y.to_pylist() if hasattr(y, "to_pylist") else y
        y = y.astype(object).to_numpy().tolist() if hasattr(y, "iloc") else y
        rows = list(y) if np.iterable(y) and not isinstance(y, str) else []
        are_lists = [isinstance(e, list | tuple | set | frozenset | np.ndarray) for e in rows]
        sizes = {len(each) if is_list else 1 for each, is_list in zip(rows, are_lists, strict=True)}
        if sizes <= {1} and not any(isinstance(each, set | frozenset) for each in rows):
            _check_present(np.ravel(np.asarray(y, object)) if y is not None else ())
            check_classification_targets(labels := np.asarray(column_or_1d(y, warn=True)))
            return cls("one", *np.unique(labels, return_inverse=True))
        if not all(are_lists):
            row = are_lists.index(False)
            raise InputError(f"y[{row}] must be a list of labels, not {shown(rows[row])}")
        for row, own in enumerate(rows):
            _check_present(own, row)
        is_ordered = not any(isinstance(each, set | frozenset) for each in rows)
        if is_ordered and len(sizes) == 1 and all(e in (0, 1) for own in rows for e in own):
            return cls("matrix", np.arange(len(rows[0])), np.array(rows, int))
        if getattr(y, "ndim", 1) == 2:
            raise InputError("a matrix y must have only 0 and 1, with a column for each label")
        binarizer = MultiLabelBinarizer().fit(rows)
        return cls("lists", binarizer.classes_, binarizer.transform(rows))

    def labels(self, names: Sequence[str]) -> list[Label]:
        if self.form == "one":
            return [names[code] for code in self.codes]
        return [tuple(sorted(names[at] for at in row.nonzero()[0])) for row in self.codes]


def names_of(classes: NDArray[Any]) -> list[str]:
    """The archive's labels. Its reader would join "Good" with "good", two classes here."""
    with suppress(InputError):
        labels = Labels((("y", str(each)) for each in classes), CLASSIFICATION)
        names = [labels.clean(str(each))[0] for each in classes]
        if None not in names and len(set(names)) == len(names):
            return list(map(str, names))
    return [f"classes_[{place}]" for place in range(len(classes))]


def _check_present(labels: Any, row: int | None = None) -> None:
    """Among strings NumPy would turn NaN into the label "nan", and pandas' Int64 into floats."""
    for place, label in enumerate(labels):
        if label is None or str(label != label) != "False":  # For pandas' NA that is NA again.
            raise InputError(
                f"y[{place if row is None else row}] must be a label, not {shown(label)}"
            )
