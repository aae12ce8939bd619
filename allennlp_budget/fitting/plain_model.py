"""A model as plain data, before any network or policy has joined it."""

from collections.abc import Mapping

import numpy as np

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.parts import LINEAR, Parts
from allennlp_budget.core.scorer import FirstWords, InContext, RandomWords, Scorer
from allennlp_budget.core.threshold import quantiles_of
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.evaluation.cross_validated import cross_validation_of
from allennlp_budget.evaluation.thresholds import with_thresholds
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.linear_stage import HeldOutLogits, LinearFit
from allennlp_budget.fitting.rankings import frequencies, ranking_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.multilabel import Multilabel

_QUANTILE_TEXTS = 4000


def linear_model(corpus: Corpus, fit: LinearFit) -> Engine:
    """Give the model that is its linear stage alone, with the selectors that need nothing more."""
    unknown_row = corpus.vocabulary.unknown_row
    scorers: dict[str, Scorer] = {
        WORDS: ranking_of(fit.word_scores, unknown_row),
        "context": InContext(fit.model),
        "frequency": ranking_of(frequencies(corpus), unknown_row),
        "first": FirstWords(),
        "random": RandomWords(0),
    }
    return plain_model(corpus, scorers, fit.word_worth, fit)


def plain_model(
    corpus: Corpus, scorers: Mapping[str, Scorer], worth: Scores, fit: LinearFit | None
) -> Engine:
    """Give a model with the usual settings. `worth` orders its vocabulary."""
    vocabulary = corpus.vocabulary
    shares = vocabulary.shares if corpus.task.has_classes else None
    dials = Dials(
        scorers=scorers,
        quantiles={name: score_quantiles(scorer, corpus) for name, scorer in scorers.items()},
        selector=WORDS,
        budget=Budget(),
        cutting=Cutting(),
        vocabulary=VocabularyOrder.by(ranking_of(worth, vocabulary.unknown_row).table),
        vocab_size=None,
        unknown_row=vocabulary.unknown_row,
        usual_share=None if shares is None else float(shares.sum(dtype=np.float64)),
        word_shares=shares,
    )
    model = Engine(vocabulary.lexicon, dials, Parts(), corpus.task, {}, seen=vocabulary.seen)
    if fit is not None:
        model.parts = Parts(fit.model)
        model.weights = {LINEAR: 1.0}
        model.task = _with_thresholds(corpus, fit.held_out)
    return model


def score_quantiles(scorer: Scorer, corpus: Corpus) -> Scores:
    """Give how a selector's scores of typical texts are spread, which the threshold cut needs."""
    texts = np.arange(0, len(corpus.words), -(-len(corpus.words) // _QUANTILE_TEXTS))
    return quantiles_of(scorer.score(corpus.words.take(texts)))


def cross_validation(
    corpus: Corpus, held_out: HeldOutLogits, part: str = "linear stage"
) -> StoredCrossValidation | None:
    """Give the figures of the texts that a fold held out from the model's `part`."""
    if not (corpus.task.has_classes and len(held_out.rows)):
        return None
    task = _with_thresholds(corpus, held_out).of_classes
    labels = [corpus.labels[row] for row in held_out.rows.tolist()]
    distinct = len(np.unique(corpus.texts.fingerprints[held_out.rows]))
    return cross_validation_of(task, held_out.logits, labels, distinct, part)


def _with_thresholds(corpus: Corpus, held_out: HeldOutLogits) -> Task:
    """Several labels need thresholds. Validation texts have the last word, if there are any."""
    if isinstance(corpus.task, Multilabel) and len(held_out.rows):
        return with_thresholds(corpus.task, held_out.logits, corpus.codes[held_out.rows])
    return corpus.task
