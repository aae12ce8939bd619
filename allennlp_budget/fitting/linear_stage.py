"""The linear stage: an SVM or a ridge on word n-grams, character n-grams and any word vectors."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.familiarity import discount
from allennlp_budget.core.lookup import MAX_ORDER
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.cross_validation import Folds, Mask, Rows, best_setting
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.ngram_features import NgramFeatures
from allennlp_budget.fitting.ngram_table import Hyperparameters, Table, fit_table
from allennlp_budget.fitting.pruning import Pruning
from allennlp_budget.fitting.rankings import WordRanker
from allennlp_budget.schema.tasks.task import Logits

logger = logging.getLogger(__name__)

_MOST_NGRAMS = 250_000
_MOST_WEIGHTS = 6_000_000
# Past this many labels, so few weights would leave too few n-grams. Most of a larger table is then
# set to zero, and takes little room on disk.
_MANY_LABELS = 200
_MOST_SPARSE_WEIGHTS = 24_000_000
_NOT_ZERO = 3_000_000
# The n-grams that fitting may try, for each one that it may keep.
_CANDIDATES = 4
# Of the runs of words, the least of these shares is kept that adds so little to the loss.
_SHARES_OF_RUNS = 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1
_COST_OF_PRUNING = 0.005


class LinearSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """A config's `linear_stage`. Held-out folds choose whatever it leaves open.

    `order` is the longest n-gram of words, up to 3, and `l2` the penalty's weight: 1 / C. With
    `characters`, runs of 3 to 5 of them count, so that misspelt and unseen words do.

    The n-grams that matter most are kept, up to `max_weights`. Each has a weight for each label, or
    one for two. The default is 250,000 n-grams, or 6 million weights if that is fewer. Past 200
    labels it is 24 million, of which 3 million are not zero.
    """

    order: int = 3
    l2: float | None = None
    max_weights: int | None = None
    characters: bool = True

    def __post_init__(self) -> None:
        are_positive = all(value is None or value > 0 for value in (self.l2, self.max_weights))
        if not (1 <= self.order <= MAX_ORDER and are_positive):
            raise InputError(
                f"linear_stage needs an order from 1 to {MAX_ORDER}, l2 above 0 and max_weights "
                f"of at least 1, not {self.order}, {self.l2} and {self.max_weights}"
            )


class HeldOutLogits(NamedTuple):
    """Some examples' logits, each from a fit that had not seen its text."""

    rows: NDArray[np.int64]
    logits: Logits


@dataclass(frozen=True)
class LinearFit:
    """The linear stage, and what else its fit has shown."""

    model: NgramModel
    held_out: HeldOutLogits
    word_scores: Scores
    """How much each row of the vocabulary is worth reading."""
    word_worth: Scores
    """How much each is worth knowing."""
    held_out_scores: Scores | None = None
    """For each word of the corpus in turn: its `word_scores` by a fit without its text."""
    held_out_effects: Scores | None = None
    """The same for `NgramModel.word_effects`. Both take `all_folds`."""


class _FoldFit(NamedTuple):
    """A fit without some texts, and the entries that it would store."""

    held_out: Mask
    table: Table
    is_kept: Mask


def fit_linear_stage(
    corpus: Corpus, settings: LinearSettings, vectors: Matrix | None = None, all_folds: bool = False
) -> LinearFit:
    """Fit it to single texts. Of a large corpus only some are held out, unless `all_folds`."""
    if corpus.rows > MAX_ROWS:
        raise InputError(f"linear_stage takes up to {MAX_ROWS:,} words; set it to null")
    every_fold = Folds.of(corpus)
    folds = every_fold.with_enough_folds()
    outputs = folds.targets.shape[1]
    fitter = _Fitter(corpus, settings, vectors, outputs)

    sample = folds.for_search()
    hyperparameters, tables = fitter.search(sample)
    if sample is not folds:
        if not all_folds:
            folds = folds.thinned(corpus.texts.fingerprints)
        tables = [fitter.fit(hyperparameters, folds, held_out) for held_out in folds.held_out]
    share_of_runs = fitter.share_of_runs(folds, tables)
    if all_folds:
        folds = every_fold
        remaining = folds.held_out[len(tables) :]
        tables += [fitter.fit(hyperparameters, folds, held_out) for held_out in remaining]
    fold_fits = [
        _FoldFit(held_out, table, fitter.pruning(table).kept(share_of_runs))
        for held_out, table in zip(folds.held_out, tables, strict=True)
    ]

    features = fitter.features
    logits = folds.logits(
        fit.table.scores(features.held[fit.held_out], fit.is_kept) for fit in fold_fits
    )
    if folds.is_exclusive:
        _discount_unknown_words(logits, corpus, folds.held_out_rows)
    scale, shift, _ = folds.calibration(logits)

    table = fitter.fit(hyperparameters, folds, None)
    is_kept = fitter.pruning(table).kept(share_of_runs)
    logger.info("The linear stage has %d n-grams, under %s", is_kept.sum(), hyperparameters)
    model = NgramModel(
        features.keys[is_kept],
        (scale * table.rows(is_kept)).astype(np.float16),
        (scale * table.bias + shift).astype(np.float32),
        table.masses[is_kept].astype(np.float16),
        gives_one_number=outputs == 1 and not corpus.task.has_classes,
    )
    ranker = WordRanker(corpus)
    held_out_logits = HeldOutLogits(folds.held_out_rows, scale * logits + shift)
    fit = LinearFit(model, held_out_logits, *ranker.rankings(model))
    if not all_folds:
        return fit
    scores, effects = _held_out_words(corpus, features, fold_fits, scale, ranker)
    return replace(fit, held_out_scores=scores, held_out_effects=effects)


class _Fitter:
    """Fits and prunes tables on one corpus, within the limits of its settings."""

    def __init__(
        self, corpus: Corpus, settings: LinearSettings, vectors: Matrix | None, outputs: int
    ) -> None:
        self._settings = settings
        self._weights_per_label = None
        most_weights = min(_MOST_NGRAMS * outputs, _MOST_WEIGHTS)
        if outputs > _MANY_LABELS:
            self._weights_per_label = _NOT_ZERO // outputs
            most_weights = _MOST_SPARSE_WEIGHTS
        self._most_ngrams = max(1, (settings.max_weights or most_weights) // outputs)
        self.features = NgramFeatures(
            corpus, settings.order, settings.characters, _CANDIDATES * self._most_ngrams, vectors
        )

    def fit(self, hyperparameters: Hyperparameters, folds: Folds, held_out: Mask | None) -> Table:
        """Give the table of the texts that are not held out."""
        return fit_table(self.features, hyperparameters, folds, held_out, self._weights_per_label)

    def pruning(self, table: Table) -> Pruning:
        """Give the entries of a table that there is room for."""
        return Pruning(self.features, table, self._most_ngrams)

    def search(self, sample: Folds) -> tuple[Hyperparameters, list[Table]]:
        """Give the best hyperparameters, and each fold's table under them."""

        @lru_cache(maxsize=3)
        def tables_of(hyperparameters: Hyperparameters) -> list[Table]:
            return [self.fit(hyperparameters, sample, held_out) for held_out in sample.held_out]

        def losses_of(hyperparameters: Hyperparameters) -> NDArray[np.float64]:
            fits = zip(tables_of(hyperparameters), sample.held_out, strict=True)
            scores = (table.scores(self.features.held[held_out]) for table, held_out in fits)
            return sample.calibration(sample.logits(scores)).losses

        best = best_setting(self._start(sample), self._changes(), losses_of)
        return best, tables_of(best)

    def share_of_runs(self, folds: Folds, tables: Sequence[Table]) -> float:
        """Give the least share of the runs of words that the folds' tables need."""
        held = [self.features.held[held_out] for held_out in folds.held_out]
        prunings = [self.pruning(table) for table in tables]

        @cache
        def loss_of(share: float) -> float:
            scores = (
                table.scores(texts, pruning.kept(share))
                for table, texts, pruning in zip(tables, held, prunings, strict=True)
            )
            return float(folds.calibration(folds.logits(scores)).losses.mean())

        most_loss = loss_of(1) * (1 + _COST_OF_PRUNING)
        return next(share for share in _SHARES_OF_RUNS if loss_of(share) <= most_loss)

    def _start(self, folds: Folds) -> Hyperparameters:
        has_vectors = self.features.vectors is not None
        cost = 2.0 if folds.is_exclusive and not has_vectors else 0.5
        if self._settings.l2 is not None:
            cost = 1 / self._settings.l2
        return Hyperparameters(cost, vector_length=1.2 if has_vectors else 0)

    def _changes(self) -> list[Callable[[Hyperparameters], Hyperparameters]]:
        changes: list[Callable[[Hyperparameters], Hyperparameters]] = [
            lambda best: replace(best, trusts_ratios=True),
            lambda best: best if best.trusts_ratios else replace(best, tilt=0),
        ]
        if self.features.vectors is not None:
            changes.append(lambda best: replace(best, vector_length=0.5))
            changes.append(lambda best: replace(best, vector_length=0.15))
        if self._settings.l2 is None:
            changes.append(lambda best: replace(best, cost=best.cost / 4))
            changes.append(lambda best: replace(best, cost=best.cost * 4))
        return changes


def _discount_unknown_words(logits: Logits, corpus: Corpus, rows: Rows) -> None:
    """Discount these texts' logits in place as a new text's would be, before calibration.

    That suits only a choice of one label. Several are calibrated with a shift, which the discount
    would have to come after.
    """
    shares = corpus.vocabulary.shares
    texts = corpus.words.take(rows)
    is_known = (shares[texts.values] > 0).astype(np.int64)
    discount(logits, is_known, texts.lengths, 0, float(shares.sum()), 1.0)


def _held_out_words(
    corpus: Corpus,
    features: NgramFeatures,
    fold_fits: Sequence[_FoldFit],
    scale: Matrix,
    ranker: WordRanker,
) -> tuple[Scores, Scores]:
    """Give `LinearFit.held_out_scores` and `LinearFit.held_out_effects`."""
    scores = np.zeros(len(corpus.words.values), np.float32)
    effects = np.zeros_like(scores)
    for held_out, table, is_kept in fold_fits:
        is_of_words = is_kept & (features.orders > 0)
        weights = scale * table.rows(is_of_words)
        model = NgramModel(features.keys[is_of_words], weights, table.bias)
        places = corpus.words.places_of(np.flatnonzero(held_out))
        texts = corpus.words.at(places)
        scores_by_row, _ = ranker.rankings(model)
        scores[places.values] = scores_by_row[texts.values]
        effects[places.values] = model.word_effects(texts)
    return scores, effects
