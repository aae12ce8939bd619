"""The cascade's decision: what the stages so far make of each example, and how sure that is."""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import floats_at
else:
    from allennlp_budget.buffers import floats_at

_empty = cython.declare(object, np.empty)
_FLOAT32 = cython.declare(object, np.dtype(np.float32))
_INFINITY = cython.declare(cython.float, float("inf"))


def weighted_sum(weights, logits):
    """Of each stage's float32 logits."""
    if len(weights) != len(logits):
        raise ValueError("each stage so far needs one weight")
    rows, columns = logits[0].shape
    size: cython.Py_ssize_t = rows * columns
    total = _empty((rows, columns), _FLOAT32)
    out: cython.p_float = floats_at(total, size)
    stage: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for stage in range(len(weights)):
        weight: cython.double = weights[stage]
        own: cython.p_float = floats_at(logits[stage], size)
        if stage:
            for at in range(size):
                out[at] = out[at] + weight * own[at]
        else:
            for at in range(size):
                out[at] = weight * own[at]
    return total


def leads(logits, cuts=None):
    """How far each example's answer is from changing: by how much its best label is ahead of the
    next or, with a float32 cut for each label, how near any comes to its cut."""
    rows, columns = logits.shape
    own: cython.p_float = floats_at(logits, rows * columns)
    if cuts is None:
        return np.array([lead_of(own, row * columns, columns) for row in range(rows)])
    bars: cython.p_float = floats_at(cuts, columns)
    return np.array([margin_of(own, row * columns, columns, bars) for row in range(rows)])


def unsure_rows(logits, threshold: cython.double, cuts=None):
    """Those whose lead is below `threshold`."""
    rows: cython.Py_ssize_t
    columns: cython.Py_ssize_t
    rows, columns = logits.shape
    own: cython.p_float = floats_at(logits, rows * columns)
    if cuts is None:
        return [row for row in range(rows) if lead_of(own, row * columns, columns) < threshold]
    bars: cython.p_float = floats_at(cuts, columns)
    return [row for row in range(rows) if margin_of(own, row * columns, columns, bars) < threshold]


def margin_of(logits, start, columns, cuts):
    least: cython.double = _INFINITY
    at: cython.Py_ssize_t
    for at in range(columns):
        least = min(least, abs(logits[start + at] - cuts[at]))
    return least


def lead_of(logits, start, columns):
    best: cython.double = -_INFINITY
    second: cython.double = -_INFINITY
    at: cython.Py_ssize_t
    for at in range(start, start + columns):
        if logits[at] > second:
            second, best = min(best, logits[at]), max(best, logits[at])
    return best - second
