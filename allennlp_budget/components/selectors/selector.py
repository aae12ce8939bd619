"""The base classes of selectors. A selector only scores words, and one cut decides the rest."""

from dataclasses import dataclass

import numpy as np
import torch
from allennlp.common import Registrable

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking, Scorer
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.rankings import ranking_of


@dataclass(frozen=True)
class Selection:
    """What a selector has learned, as plain data."""

    scorer: Scorer | None = None
    """It is stored with the model, and needs no torch. With None the selector's `score` runs."""
    held_out_scores: Scores | None = None
    """For each word of the corpus in turn, its score by a fit that had not seen its text.

    A selector that has seen a text's label picks the words that give it away, and would make
    training fragments easier than any new text's."""
    worth: Scores | None = None
    """How much each row of the vocabulary is worth knowing, if that is not its score."""


class Selector(torch.nn.Module, Registrable):
    """Scores words. A subclass overrides `score`, and `fit` if it has something to learn.

    Its parameters and buffers are stored with the weights, so it runs only from an archive. A
    `RankingSelector` is simpler, and runs without torch.
    """

    needs_linear_stage = False

    def fit(self, phase: SelectorPhase) -> Selection:
        """Learn from the whole training texts, before the classifier meets any fragment."""
        return Selection(self.unfitted(phase.corpus.rows, phase.corpus.vocabulary.lexicon))

    def unfitted(self, rows: int, lexicon: Lexicon) -> Scorer | None:
        """Give the plain scorer that stands for it before any training, if it has one."""
        return None

    def score(self, texts: Packed) -> Scores:
        """Give one float32 for each word of the texts in turn. Higher scores are read first."""
        raise NotImplementedError


class RankingSelector(Selector):
    """A selector with one score for each distinct word. A subclass overrides `word_scores`.

    Only the scores are stored, so the finished model does not run the subclass's code. They can
    also order the vocabulary.
    """

    def word_scores(self, corpus: Corpus) -> Scores:
        """Give one score for each word of `corpus.vocabulary.forms`."""
        raise NotImplementedError

    def fit(self, phase: SelectorPhase) -> Selection:
        corpus = phase.corpus
        scores = np.asarray(self.word_scores(corpus), np.float32)
        if scores.shape != (corpus.rows,):
            raise InputError(
                f"{type(self).__name__}.word_scores must give {corpus.rows:,} numbers, one for "
                f"each row of the vocabulary, not an array of the shape {scores.shape}"
            )
        return Selection(ranking_of(scores, corpus.vocabulary.unknown_row))

    def unfitted(self, rows: int, lexicon: Lexicon) -> Ranking:
        return ranking_of(np.zeros(rows), lexicon.unknown_row)
