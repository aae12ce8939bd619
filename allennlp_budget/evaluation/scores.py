"""Accuracy, macro-F1 and MSE, each with its 95% confidence interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Z = 1.959964
_RESAMPLES = 500


def label_scores(truths: Sequence[str], answers: Sequence[str]) -> dict[str, Any]:
    """Macro-F1 is over the labels that the truth has."""
    names, codes = np.unique(np.array([truths, answers], object), return_inverse=True)
    pairs, counts = np.unique(codes.reshape(2, -1).T, axis=0, return_counts=True)
    accuracy = float(counts[pairs[:, 0] == pairs[:, 1]].sum() / len(truths))
    # Resampling the texts is drawing anew how often each (truth, answer) pair occurs.
    draws = np.random.default_rng(0).multinomial(len(truths), counts / len(truths), _RESAMPLES)
    resampled = [_macro_f1(pairs, each, len(names)) for each in draws]
    return {
        "accuracy": accuracy,
        "accuracy_interval": _wilson(accuracy, len(truths)),
        "macro_f1": _macro_f1(pairs, counts, len(names)),
        "macro_f1_interval": np.percentile(resampled, [2.5, 97.5]).tolist(),
    }


def value_scores(squared_errors: NDArray[np.float64]) -> dict[str, Any]:
    mse = float(squared_errors.mean())
    margin = _Z * float(squared_errors.std()) / len(squared_errors) ** 0.5
    return {"mse": mse, "mse_interval": [max(0.0, mse - margin), mse + margin]}


def _macro_f1(pairs: NDArray[np.int64], counts: NDArray[np.int64], labels: int) -> float:
    true, answered = (np.bincount(side, counts, labels) for side in pairs.T)
    right = np.bincount(pairs[:, 0], counts * (pairs[:, 0] == pairs[:, 1]), labels)
    return float((2 * right[true > 0] / (true + answered)[true > 0]).mean())


def _wilson(share: float, count: int) -> list[float]:
    weight = _Z**2 / count
    middle = (share + weight / 2) / (1 + weight)
    margin = _Z * (share * (1 - share) / count + weight / (4 * count)) ** 0.5 / (1 + weight)
    return [max(0.0, middle - margin), min(1.0, middle + margin)]
