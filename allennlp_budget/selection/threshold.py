"""The paper's cut: one threshold for all texts, which meets a budget on average."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_QUANTILES = 2000
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def quantiles_of(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """A corpus's scores in brief: evenly spaced ones, from the best to the worst."""
    if not len(scores):
        return np.zeros(_QUANTILES, np.float32)
    places = (np.arange(_QUANTILES) + 0.5) * len(scores) / _QUANTILES
    falling = np.sort(np.where(np.isnan(scores), -np.inf, scores))[::-1]
    return np.asarray(falling[places.astype(int)], np.float32)


@dataclass(frozen=True)
class Threshold:
    """Words above `score` pass, and so does a share of those that have exactly that score.

    Without that share a budget could be missed by far: an L1 ranking gives most words 0.
    """

    score: float
    share_of_ties: float = 0.0

    @classmethod
    def meeting(cls, fraction: float, quantiles: NDArray[np.float32]) -> "Threshold":
        """The threshold that passes `fraction`, below 1, of the corpus with these quantiles."""
        wanted = fraction * len(quantiles)
        score = quantiles[int(wanted)]
        above, ties = (quantiles > score).sum(), (quantiles == score).sum()
        return cls(float(score), float((wanted - above) / ties))

    def count(self, scores: NDArray[np.float32]) -> int:
        """How many of a text's words pass. A text that has a word keeps at least one."""
        above, ties = (scores > self.score).sum(), (scores == self.score).sum()
        # Rounding up or down by the text's length is fair on average, and needs no random draw.
        nudge = len(scores) * _GOLDEN_RATIO % 1
        return min(len(scores), max(1, int(above + self.share_of_ties * ties + nudge)))
