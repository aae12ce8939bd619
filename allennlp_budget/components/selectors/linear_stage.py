"""Selectors that the model's linear stage gives, with no further fit."""

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import RankingSelector, Selection, Selector
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.scorer import FirstWords, InContext
from allennlp_budget.fitting.rankings import ranking_of


@Selector.register("context")
class ContextSelector(Selector):
    """How far the model's linear stage would move without a word, there among its neighbours.

    Registered as a `Selector` with name "context". The score is the length of the summed weights
    of every n-gram that the word is part of, so "not" scores high before "good" and low before
    "the". A model without a linear stage leaves it out.
    """

    needs_linear_stage = True

    def fit(self, phase: SelectorPhase) -> Selection:
        assert phase.linear is not None
        return Selection(InContext(phase.linear.model), phase.linear.held_out_effects)

    def unfitted(self, rows: int, lexicon: Lexicon) -> FirstWords:
        return FirstWords()


@Selector.register("linear_stage")
class LinearStageSelector(RankingSelector):
    """A word's mean effect in the model's linear stage, scaled by its rarity.

    Registered as a `Selector` with name "linear_stage". A model without a linear stage leaves it
    out, and if it was named "words", a "linear" selector takes its place.
    """

    needs_linear_stage = True

    def fit(self, phase: SelectorPhase) -> Selection:
        assert phase.linear is not None
        ranking = ranking_of(phase.linear.word_scores, phase.corpus.vocabulary.unknown_row)
        return Selection(ranking, phase.linear.held_out_scores, phase.linear.word_worth)
