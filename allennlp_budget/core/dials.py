from collections.abc import Mapping
from dataclasses import dataclass

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.scorer import Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.settings import NO_SETTINGS, Settings

WORDS = "words"
"""The name of the ranking of single words that every model has."""
NO_VOCAB_SIZE = "vocab_size does not apply to a transformer, which knows word pieces and not words"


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

    def fragmenter(
        self, settings: Settings = NO_SETTINGS, budget: float | None = None
    ) -> Fragmenter:
        """The model's own settings, less those that are given. `budget` beats theirs."""
        size = settings.vocab_size or self.vocab_size
        if size is not None and self.pieces is not None:
            raise InputError(NO_VOCAB_SIZE)
        name = self.selector if settings.selector is None else settings.selector
        if name not in self.scorers:
            raise InputError(
                f"selector must be one of {shown(sorted(self.scorers))}, not {shown(name)}"
            )
        if budget is None:
            budget = settings.budget if isinstance(settings.budget, float) else self.budget.fraction
        asked = Budget(budget, settings.max_words or self.budget.max_words)
        limit, rule = self.cutting.at(asked, self.quantiles[name])
        size = self.vocabulary.effective_size(size)
        scorer = self.scorers[name]
        return Fragmenter(scorer, limit, self.vocabulary, size, self.unknown_row, rule, self.pieces)
