"""The inner loop of the SVM's solver: dual coordinate descent (Hsieh et al. 2008, algorithm 1)."""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import floats_at, longs_at, uints_at
else:
    from allennlp_budget.buffers import floats_at, longs_at, uints_at


@cython.final
@cython.cclass
class SparseRows:
    """A CSR matrix of float32 features, checked once so that the loops need no checks."""

    _arrays: object
    _starts: cython.p_longlong
    _columns: cython.p_uint
    _values: cython.p_float
    _height: cython.Py_ssize_t
    _width: cython.Py_ssize_t

    def __init__(self, matrix):
        matrix.check_format()
        starts = matrix.indptr.astype(np.int64)
        columns = matrix.indices.astype(np.int32, copy=False)
        self._arrays = (starts, columns, matrix.data)
        self._height = matrix.shape[0]
        self._width = matrix.shape[1]
        self._starts = longs_at(starts, self._height + 1)
        self._columns = uints_at(columns, matrix.nnz)
        self._values = floats_at(matrix.data, matrix.nnz)


@cython.final
@cython.cclass
class Descent:
    """One label's SVM on its way to the minimum. `hinge.fit_hinge` states the problem.

    A text with the score s loses `positive_costs` (1 - s)₊² + `negative_costs` (1 + s)₊². Each
    weight is its feature's variance times the sum of that feature's values times the texts' duals.
    """

    duals = cython.declare(object, visibility="readonly")
    weights = cython.declare(object, visibility="readonly")
    _arrays: object
    _features: SparseRows
    _positive_costs: cython.p_float
    _negative_costs: cython.p_float
    _variances: cython.p_float
    _duals: cython.p_float
    _weights: cython.p_float
    _squared_norms: cython.p_float

    def __init__(self, features: SparseRows, positive_costs, negative_costs, variances):
        self.duals = np.zeros(features._height, np.float32)
        self.weights = np.zeros(features._width, np.float32)
        squared_norms = np.zeros(features._height, np.float32)
        self._arrays = (positive_costs, negative_costs, variances, squared_norms)
        self._features = features
        self._positive_costs = floats_at(positive_costs, features._height)
        self._negative_costs = floats_at(negative_costs, features._height)
        self._variances = floats_at(variances, features._width)
        self._duals = floats_at(self.duals, features._height)
        self._weights = floats_at(self.weights, features._width)
        self._squared_norms = floats_at(squared_norms, features._height)

    def sweep(self, rows):
        """Give each of these texts its best dual in turn. Return the sum of the squared changes."""
        count: cython.Py_ssize_t = len(rows)
        order: cython.p_longlong = longs_at(rows, count)
        at: cython.Py_ssize_t
        for at in range(count):
            if not 0 <= order[at] < self._features._height:
                raise ValueError("a row is out of range")
        total: cython.double = 0
        with cython.nogil:
            for at in range(count):
                change: cython.double = self._step(order[at])
                total += change * change
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self, row: cython.Py_ssize_t) -> cython.double:
        """Minimise over one text's dual, and give its change."""
        score: cython.double = self._score(row)
        dual: cython.double = self._duals[row]
        up: cython.double = 2.0 * self._positive_costs[row]
        down: cython.double = 2.0 * self._negative_costs[row]
        if dual == 0 and (up == 0 or score >= 1) and (down == 0 or score <= -1):
            return 0

        # The best dual is minus the loss's slope at the score that results from it.
        norm: cython.double = self._squared_norm(row)
        rest: cython.double = score - norm * dual
        best: cython.double = (up * (1 - rest) - down * (1 + rest)) / (1 + norm * (up + down))
        if rest + norm * best > 1:
            best = -down * (1 + rest) / (1 + norm * down)
        elif rest + norm * best < -1:
            best = up * (1 - rest) / (1 + norm * up)
        self._duals[row] = best

        change: cython.double = best - dual
        columns: cython.p_uint = self._features._columns
        values: cython.p_float = self._features._values
        variances: cython.p_float = self._variances
        weights: cython.p_float = self._weights
        at: cython.Py_ssize_t
        for at in range(self._features._starts[row], self._features._starts[row + 1]):
            weights[columns[at]] += change * values[at] * variances[columns[at]]
        return change

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _score(self, row: cython.Py_ssize_t) -> cython.double:
        columns: cython.p_uint = self._features._columns
        values: cython.p_float = self._features._values
        weights: cython.p_float = self._weights
        start: cython.Py_ssize_t = self._features._starts[row]
        end: cython.Py_ssize_t = self._features._starts[row + 1]
        score: cython.double = 0
        at: cython.Py_ssize_t
        # Four products at a time, so that the processor need not wait for each sum.
        for at in range(start, end - 3, 4):
            score += (
                _product(values[at], weights[columns[at]])
                + _product(values[at + 1], weights[columns[at + 1]])
                + _product(values[at + 2], weights[columns[at + 2]])
                + _product(values[at + 3], weights[columns[at + 3]])
            )
        for at in range(end - (end - start) % 4, end):
            score += _product(values[at], weights[columns[at]])
        return score

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _squared_norm(self, row: cython.Py_ssize_t) -> cython.double:
        """Compute it on first use, since most texts never come within a label's margin."""
        at: cython.Py_ssize_t
        if self._squared_norms[row] == 0:
            total: cython.double = 0
            for at in range(self._features._starts[row], self._features._starts[row + 1]):
                value: cython.double = self._features._values[at]
                total += value * value * self._variances[self._features._columns[at]]
            self._squared_norms[row] = total
        return self._squared_norms[row]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _product(value: cython.double, weight: cython.double) -> cython.double:
    """Multiply in double precision, as plain Python does."""
    return value * weight
