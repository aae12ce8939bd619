from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.scorer import Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.settings import NO_SETTINGS, Settings

_LEAST_SHARE = 1e-6

WORDS = "words"
"""The name of the ranking of single words that every model has."""


@dataclass(frozen=True)
class Dials:
    """A model's own settings, and all that they can be turned to."""

    scorers: Mapping[str, Scorer]
    quantiles: Mapping[str, Scores]
    """Of each scorer's scores, for the threshold cut."""
    selector: str
    budget: Budget
    cutting: Cutting
    vocabulary: VocabularyOrder
    vocab_size: int | None
    unknown_row: int
    pieces: Pieces | None = None
    """A transformer's. Then `vocab_size` counts these, and not words."""
    usual_share: float | None = None
    """How many of a new text's words the whole vocabulary should know."""
    word_shares: Scores | None = None
    """Each row's part of that share. Format versions 1 and 2 have none."""
    piece_order: NDArray[np.int32] | None = None
    """The order in which `vocab_size` keeps pieces, for a model whose transformer is to come."""

    @property
    def full_size(self) -> int:
        """The `vocab_size` past which nothing more is known."""
        return len(self.pieces.ranked) if self.pieces else self.vocabulary.full_size

    def fragmenter(
        self, settings: Settings = NO_SETTINGS, budget: float | None = None
    ) -> Fragmenter:
        """The model's own settings, less those that are given. `budget` beats theirs."""
        size = settings.vocab_size or self.vocab_size
        name = self.selector if settings.selector is None else settings.selector
        if name not in self.scorers:
            raise InputError(
                f"selector must be one of {shown(sorted(self.scorers))}, not {shown(name)}"
            )
        if budget is None:
            budget = settings.budget if isinstance(settings.budget, float) else self.budget.fraction
        asked = Budget(budget, settings.max_words or self.budget.max_words)
        limit, rule = self.cutting.at(asked, self.quantiles[name])
        pieces = self.pieces and self.pieces.knowing(size)
        size = self.vocabulary.effective_size(None if pieces else size)
        words = self.scorers[name], limit, self.vocabulary, size, self.unknown_row
        return Fragmenter(*words, rule, pieces, *self._usual_shares(size))

    def _usual_shares(self, size: int | None) -> tuple[float | None, float]:
        """Give the usual share of known words at a size, and that over the whole vocabulary's."""
        if size is None:
            return self.usual_share, 1.0
        if self.word_shares is None or not self.usual_share:
            return None, 1.0
        is_known = self.vocabulary.knows(np.arange(len(self.word_shares)), size)
        share = max(_LEAST_SHARE, float(self.word_shares[is_known].sum(dtype=np.float64)))
        return share, share / self.usual_share
