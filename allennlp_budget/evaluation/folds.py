from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

FOLDS = 5


def folds_of(keys: Sequence[Hashable], labels: Sequence[str]) -> NDArray[np.int64]:
    """Each text's fold. Every label is dealt out evenly, and texts with one key stay together."""
    firsts: dict[Hashable, str] = {}
    for key, label in zip(keys, labels, strict=True):
        firsts.setdefault(key, label)
    dealt = {key: turn % FOLDS for turn, key in enumerate(sorted(firsts, key=firsts.__getitem__))}
    return np.array([dealt[key] for key in keys], np.int64)
