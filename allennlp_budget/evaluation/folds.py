"""Dealing texts into folds for cross-validation."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

FOLDS = 5


def folds_of(keys: Sequence[Hashable], labels: Sequence[str]) -> NDArray[np.int64]:
    """Give each text's fold. Every label is dealt out evenly, and equal keys stay together."""
    first_labels: dict[Hashable, str] = {}
    for key, label in zip(keys, labels, strict=True):
        first_labels.setdefault(key, label)
    by_label = sorted(first_labels, key=first_labels.__getitem__)
    fold_of_key = {key: turn % FOLDS for turn, key in enumerate(by_label)}
    return np.array([fold_of_key[key] for key in keys], np.int64)
