"""Texts that lie close together tend to share a label, whether or not we know it."""

import numpy as np
from sklearn.preprocessing import normalize

from allennlp_budget.fitting.dense_head import spread_out
from allennlp_budget.fitting.hinge import Matrix

_NEIGHBOURS, _OWN_SHARE, _CHUNK = 16, 0.3, 1024


class Neighbours:
    def __init__(self, states: Matrix) -> None:
        self._mean, self._scales = spread_out(states)
        self._known = self._directions(states)

    def smoothed(self, states: Matrix) -> Matrix:
        """Each text's state, drawn towards the mean of the nearest known ones."""
        found, count = self._directions(states), min(_NEIGHBOURS, len(self._known))
        for first in range(0, len(found), _CHUNK):
            own = found[first : first + _CHUNK]
            nearest = (own @ self._known.T).argpartition(-count, axis=1)[:, -count:]
            own += (1 - _OWN_SHARE) * (self._known[nearest].mean(1) - own)
        return np.asarray(normalize(found))

    def _directions(self, states: Matrix) -> Matrix:
        return np.asarray(normalize((states - self._mean) * self._scales))
