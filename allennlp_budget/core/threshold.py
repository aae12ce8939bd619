"""The paper's cut: one threshold for all texts, which meets a budget on average."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.packed import Packed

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

    def counts(self, scores: Packed) -> NDArray[np.int64]:
        """How many of each text's words pass. A text that has a word keeps at least one."""
        above = scores.count(scores.values > self.score)
        ties = scores.count(scores.values == self.score)
        # Rounding up or down by the text's length is fair on average, and needs no random draw.
        nudge = scores.lengths * _GOLDEN_RATIO % 1
        counts = (above + self.share_of_ties * ties + nudge).astype(np.int64)
        return np.asarray(np.minimum(scores.lengths, np.maximum(1, counts)))
