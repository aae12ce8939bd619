"""Which entries of a fitted table the linear stage stores."""

import numpy as np

from allennlp_budget.fitting.cross_validation import Mask
from allennlp_budget.fitting.ngram_features import NgramFeatures
from allennlp_budget.fitting.ngram_table import Table

# So few runs of words cost nothing to keep, and come from too few texts for folds to judge.
_FEW_RUNS = 1000
# Folds cannot price the characters, whose worth is in typos. They keep this share of their effect.
_EFFECT_OF_CHARACTERS = 0.97


class Pruning:
    """Picks up to `most` entries with the most effect. A secret entry is never among them."""

    def __init__(self, features: NgramFeatures, table: Table, most: int) -> None:
        effects = table.effects() * ~features.is_secret
        ranked = (-effects).argsort(kind="stable")[: np.count_nonzero(effects)]
        characters = ranked[features.orders[ranked] == 0]
        totals = effects[characters].cumsum(dtype=np.float64)
        needed = np.count_nonzero(totals < _EFFECT_OF_CHARACTERS * totals.max(initial=0))
        characters = characters[: min(most // 3, int(needed))]
        words_and_runs = ranked[features.orders[ranked] > 0][: most - len(characters)]

        self._runs = words_and_runs[features.orders[words_and_runs] > 1]
        self._is_picked = np.zeros(len(effects), bool)
        self._is_picked[characters] = True
        self._is_picked[words_and_runs] = True

    def kept(self, share_of_runs: float) -> Mask:
        """Mark the picked entries, but of their runs of words only the best share."""
        is_kept = self._is_picked.copy()
        is_kept[self._runs[max(_FEW_RUNS, int(share_of_runs * len(self._runs))) :]] = False
        return is_kept
