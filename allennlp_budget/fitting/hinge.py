"""A support vector machine for each label, all at once, on targets that may be probabilities."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

_MOST_STEPS = 60
# The gradient's norm over the weights'. A tenth validates as well as the exact solution.
_TOLERANCE = 0.1


def fit_hinge(
    kernel: Callable[[Matrix], Matrix], targets: Matrix, costs: Matrix, boosts: Matrix | float = 1.0
) -> Matrix:
    """Each text's coefficient for each label: `a`, of which `kernel(a)` gives the scores `s`.

    A column minimises a·s / 2 plus the sum of cost (p (1 - s)₊² + (1 - p) (1 + s)₊²), where p is
    the target. `targets` is (texts, labels), and a text whose cost is 0 is held out. A label's
    boost multiplies its p.

    The method is Polak and Ribière's conjugate gradients. It needs only products with the kernel,
    so a word's characters and vector are visited once for the word and not once for each of its
    texts, as liblinear would.
    """
    raising, lowering = 2 * costs[:, None] * targets, 2 * costs[:, None] * (1 - targets)
    raising *= boosts
    found, scores, step, step_scores, last = (np.zeros_like(targets) for _ in range(5))
    last_size = np.full(targets.shape[1], np.inf, np.float32)
    for _ in range(_MOST_STEPS):
        slopes = found - raising * np.maximum(1 - scores, 0) + lowering * np.maximum(1 + scores, 0)
        slope_scores = kernel(slopes)
        size = _dot(slopes, slope_scores)
        if (size <= _TOLERANCE**2 * _dot(found, scores)).all():
            break
        kept = np.maximum(0, size - _dot(slopes, last)) / (last_size + 1e-20)
        last, last_size = slope_scores, size
        step, step_scores = kept * step - slopes, kept * step_scores - slope_scores

        # Newton's method along the step. The loss is quadratic between its hinges.
        start, bend, squares = _dot(found, step_scores), _dot(step, step_scores), step_scores**2
        length = np.zeros_like(size)
        for _ in range(3):
            there = scores + length * step_scores
            below, above = raising * (there < 1), lowering * (there > -1)
            both = below + above
            slope = start + length * bend + _dot(both * there + above - below, step_scores)
            length -= slope / (bend + _dot(both, squares) + 1e-20)
        found += length * step
        scores += length * step_scores
    return found


def _dot(one: Matrix, other: Matrix) -> Matrix:
    return np.asarray(np.einsum("tl,tl->l", one, other))
