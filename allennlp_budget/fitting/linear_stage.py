"""The linear stage: an SVM on word n-grams, character n-grams and any word vectors."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from allennlp_budget.fitting.cross_validation import Folds, Mask, best_setting
from allennlp_budget.fitting.ngram_features import NgramFeatures, Setting, Table
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.rankings import word_scores, word_worth
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.familiarity import discount
from allennlp_budget.core.lookup import MAX_ORDER
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.schema.tasks.task import Logits

logger = logging.getLogger(__name__)

_MOST_NGRAMS, _MOST_WEIGHTS = 250_000, 6_000_000
# Past this many labels, so few weights would leave too few n-grams. Most of a larger table is then
# set to zero, and takes little room on disk.
_MANY_LABELS, _MOST_SPARSE_WEIGHTS, _NOT_ZERO = 200, 24_000_000, 3_000_000
# N-grams that fitting may try, for each one that it may keep.
_CANDIDATES = 4
# Of the runs of words, the least of these shares is kept that adds no more than this to the loss.
_SHARES, _COST_OF_PRUNING = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1), 0.005
_FEW_RUNS = 1000  # So few cost nothing to keep, and come from too few texts for folds to judge.
# Folds cannot price the characters, whose worth is in typos. They keep this share of their effect.
_EFFECT_OF_CHARACTERS = 0.97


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
        are_positive = all(each is None or each > 0 for each in (self.l2, self.max_weights))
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


def fit_linear_stage(
    corpus: Corpus, settings: LinearSettings, vectors: Matrix | None = None, all_folds: bool = False
) -> LinearFit:
    """Fit it to single texts. Of a large corpus only some are held out, unless `all_folds`."""
    if corpus.rows > MAX_ROWS:
        raise InputError(f"linear_stage takes up to {MAX_ROWS:,} words; set it to null")
    every = Folds.of(corpus)
    folds, labels = every.enough(), every.targets.shape[1]
    per_label = _NOT_ZERO // labels if labels > _MANY_LABELS else None
    usual = _MOST_SPARSE_WEIGHTS if per_label else min(_MOST_NGRAMS * labels, _MOST_WEIGHTS)
    most, trial = max(1, (settings.max_weights or usual) // labels), folds.enough_labels()
    features = NgramFeatures(
        corpus, settings.order, settings.characters, _CANDIDATES * most, vectors
    )

    @lru_cache(maxsize=3)
    def tables(setting: Setting) -> list[Table]:
        return features.fit(setting, trial, [~each for each in folds.held_out], per_label)

    def losses(setting: Setting) -> NDArray[np.float64]:
        own = zip(tables(setting), folds.held_out, strict=True)
        scores = (table.scores(features.held[out]) for table, out in own)
        return trial.calibration(trial.logits(scores)).losses

    setting = best_setting(
        *_candidates(settings, vectors is not None, every.is_exclusive), losses
    )
    if trial is folds:
        compared = tables(setting)
    else:
        compared = features.fit(setting, folds, [~each for each in folds.held_out], per_label)

    @cache
    def pruned(share: float) -> list[Matrix]:
        own = zip(compared, folds.held_out, strict=True)
        return [t.scores(features.held[o], _kept(features, t, ~o, most, share)) for t, o in own]

    def loss(share: float) -> float:
        return float(folds.calibration(folds.logits(pruned(share))).losses.mean())

    bar = loss(1) * (1 + _COST_OF_PRUNING)
    share = next(each for each in _SHARES if loss(each) <= bar)
    scores = pruned(share)
    others = every.held_out[len(folds.held_out) :] * all_folds
    whole = np.ones(len(every.probs), bool)
    table, *rest = features.fit(setting, every, [whole, *(~e for e in others)], per_label)
    for own, out in zip(rest, others, strict=True):
        scores.append(own.scores(features.held[out], _kept(features, own, ~out, most, share)))
    folds = every if all_folds else folds
    logits = _as_if_new(folds.logits(scores), corpus)
    by, kept = folds.calibration(logits), _kept(features, table, whole, most, share)
    scale, logits = by.scale, folds.calibrated(logits, by)
    logger.info("The linear stage has %d n-grams, under %s", kept.sum(), setting)

    weights = (scale * table.rows(kept)).astype(np.float16)
    masses = table.masses[kept].astype(np.float16)
    bias = (scale * table.bias + by.shift).astype(np.float32)
    gives_one_number = not corpus.task.has_classes and labels == 1
    model = NgramModel(features.keys[kept], weights, bias, masses, gives_one_number)
    rows = np.flatnonzero(folds.is_measured)
    holders = corpus.word_counts().getnnz(0)
    fit = LinearFit(
        model,
        HeldOutLogits(rows, logits[rows]),
        word_scores(model, holders, len(corpus)),
        word_worth(model, holders),
    )
    if not all_folds:
        return fit

    texts = corpus.words
    scores_by_word = np.zeros(len(texts.values), np.float32)
    effects = np.zeros(len(texts.values), np.float32)
    for own, out in zip(compared + rest, every.held_out, strict=True):
        kept = _kept(features, own, ~out, most, share) & (features.orders > 0)
        places = texts.places_of(np.flatnonzero(out))
        fold_model = NgramModel(features.keys[kept], scale * own.rows(kept), own.bias)
        effects[places.values] = fold_model.word_effects(texts.at(places))
        ranking = word_scores(fold_model, holders, len(corpus))
        scores_by_word[places.values] = ranking[texts.at(places).values]
    return replace(fit, held_out_scores=scores_by_word, held_out_effects=effects)


def _candidates(
    settings: LinearSettings, has_vectors: bool, is_exclusive: bool
) -> tuple[Setting, list[Callable[[Setting], Setting]]]:
    """The usual setting, and the ways to change it."""
    ways: list[Any] = [lambda s: replace(s, trusts_ratios=True)]
    if has_vectors:
        ways += [lambda s, size=size: replace(s, vectors=size) for size in (0.5, 0.15)]
    if settings.l2 is None:
        ways += [lambda s, by=by: replace(s, cost=s.cost * by) for by in (0.25, 4)]
    usual = 2.0 if is_exclusive and not has_vectors else 0.5
    return Setting(1 / settings.l2 if settings.l2 else usual, vectors=1.2 * has_vectors), ways


def _as_if_new(logits: Logits, corpus: Corpus) -> Logits:
    """Discount each text's logits as a new text's would be, so that calibration allows for that.

    Several labels are calibrated with a shift, which the discount would have to come after.
    """
    if corpus.task.has_classes and corpus.task.of_classes.is_exclusive:
        shares = corpus.vocabulary.shares
        is_known = (shares[corpus.words.values] > 0).astype(np.int64)
        discount(logits, is_known, corpus.words.lengths, 0, float(shares.sum()), 1.0)
    return logits


def _kept(features: NgramFeatures, table: Table, is_in: Mask, most: int, share: float) -> Mask:
    """The entries with the most effect: up to `most`, and of their runs of words only `share`."""
    # A word that these texts lack is still expected, if less than one that they have.
    effects = table.squares() * (features.counts(is_in) + 0.5) * ~features.is_secret
    order = (-effects).argsort(kind="stable")[: np.count_nonzero(effects)]
    characters, words = order[features.orders[order] == 0], order[features.orders[order] > 0]
    totals = effects[characters].cumsum(dtype=np.float64)
    count = min(most // 3, int((totals < _EFFECT_OF_CHARACTERS * totals[-1:].sum()).sum()))
    words = words[: most - count]
    runs = words[features.orders[words] > 1]
    is_kept = np.zeros(len(effects), bool)
    is_kept[characters[:count]] = is_kept[words] = True
    is_kept[runs[max(_FEW_RUNS, int(share * len(runs))) :]] = False
    return is_kept
