"""The cheap model of a labelling job, which is fitted again after each round of calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.corpora.labelling.audit import Values
from allennlp_budget.fitting.census import Census
from allennlp_budget.fitting.corpus import Corpus, KnownWords
from allennlp_budget.fitting.cross_validation import Folds
from allennlp_budget.fitting.dense_head import spread_out
from allennlp_budget.fitting.hinge import Matrix, fit_dense_hinge
from allennlp_budget.fitting.ngram_features import NgramFeatures
from allennlp_budget.fitting.ngram_table import Hyperparameters, fit_table
from allennlp_budget.fitting.vectors import lsa_vectors
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification

Places = NDArray[np.int64]

MOST_TEXTS = 50_000
"""So many of a corpus's texts show which words it has, and which go together."""
_MOST_WORDS = 6_000_000
_MOST_RUNS = 200_000
_SCORES_AT_ONCE = 2**22
_VECTOR_DIM = 100
_FEW_LABELS = 20
# Folds cannot choose among these: the called texts are the hardest, on which no fit does well.
_FOR_FEW_LABELS = Hyperparameters(cost=0.5, tilt=0.7, vector_length=0.7)
_FOR_MANY_LABELS = Hyperparameters(cost=2.0, tilt=0.3, vector_length=0.7)
_ENCODER_COST = 0.5


@dataclass(frozen=True)
class Guesses:
    """For each text of the corpus. A label is a place among those that the labeller has given."""

    labels: Places
    runners_up: Places
    leads: Values
    """How far each guess is ahead of its runner-up, where the median lead is 1."""


class Guesser:
    """A linear stage over all the corpus's n-grams and word vectors, and any encoder's `states`."""

    def __init__(self, texts: Sequence[str], states: Matrix | None = None) -> None:
        records = [Record((text,)) for text in texts]
        census = Census()
        sample = census.add(sample_of(records))
        self.vocabulary = KnownWords.commonest(census)
        corpus = Corpus(Classification([]), self.vocabulary, sample)
        self.vectors = lsa_vectors(self.vocabulary.forms, corpus.words, _VECTOR_DIM)
        self._features = NgramFeatures(corpus, 2, True, _MOST_RUNS, self.vectors)
        if len(corpus) < len(records):
            corpus = corpus.with_records(records)
        self._words = corpus.words
        self._spellings = corpus.unknown_spellings()
        self._states = states
        if states is not None:
            self._mean, self._scales = spread_out(states[:MOST_TEXTS].astype(np.float32))

    def guesses(self, called: Places, labels: Places) -> Guesses:
        """Learn from the called texts' labels, and guess every text's."""
        count = len(self._words)
        known, labels = np.unique(labels, return_inverse=True)
        if len(known) < 2:
            only = np.full(count, known.max(initial=0))
            return Guesses(only, only, np.ones(count))
        task = Classification(list(map(str, known)))
        folds = Folds(task, task.one_hot(labels), np.ones(len(labels), np.float32), [])
        linear = self._linear_model(called, folds)
        head = None if self._states is None else self._head(called, folds)
        best, second, leads = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count)
        for texts in np.array_split(np.arange(count), 1 + count * len(known) // _SCORES_AT_ONCE):
            scores = linear.logits(self._words.take(texts), self._spellings.take(texts))
            if head is not None:
                scores += self._dense(texts) @ head
            places = np.arange(len(texts))
            best[texts] = scores.argmax(1)
            highest = scores[places, best[texts]]
            scores[places, best[texts]] = -np.inf
            second[texts] = scores.argmax(1)
            leads[texts] = highest - scores.max(1)
        return Guesses(known[best], known[second], leads / (np.median(leads) + 1e-6))

    def _linear_model(self, called: Places, folds: Folds) -> NgramModel:
        features = self._features
        features.held = features.held_by(self._words.take(called), self._spellings.take(called))
        has_few = len(folds.task.names) <= _FEW_LABELS
        table = fit_table(
            features, _FOR_FEW_LABELS if has_few else _FOR_MANY_LABELS, folds, None, None
        )
        return NgramModel(
            features.keys, table.rows(np.ones(len(features.keys), bool)), table.bias, table.masses
        )

    def _head(self, called: Places, folds: Folds) -> Matrix:
        costs = _ENCODER_COST * folds.targets, _ENCODER_COST * (1 - folds.targets)
        return folds.for_every_label(fit_dense_hinge(self._dense(called), *costs))

    def _dense(self, texts: Places) -> Matrix:
        assert self._states is not None
        scaled = (self._states[texts] - self._mean) * self._scales
        return np.column_stack([scaled, np.full(len(texts), 0.17)]).astype(np.float32)


def sample_of(records: Sequence[Record]) -> Sequence[Record]:
    """Give as many as a fit can afford, from all over the corpus."""
    words = sum(len(record.texts[0]) for record in records) / 5
    return records[:: int(max(1, np.ceil(len(records) / MOST_TEXTS), np.ceil(words / _MOST_WORDS)))]
