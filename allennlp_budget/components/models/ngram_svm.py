import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from numpy.typing import NDArray

from allennlp_budget.components.models.cross_validation import Folds, Mask, best_setting
from allennlp_budget.components.models.ngram_features import NgramFeatures, Setting, Table
from allennlp_budget.components.modules.hinge import Matrix
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.familiarity import discount
from allennlp_budget.core.lookup import MAX_ORDER
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.core.packed import Packed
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


class HeldOutFit(NamedTuple):
    """What fits that had not seen a training text make of it."""

    logits: Logits
    effects: Scores
    """`NgramModel.word_effects`, text after text. Without all the folds it is empty."""


class NgramSvm(torch.nn.Module, FromParams):
    """An SVM on word n-grams, character n-grams and, if training has any, word vectors.

    It is the model's `linear_stage`. Held-out folds choose how it weighs them, how many it keeps,
    and how sure it is. A pair's model and a regression have none.

    # Parameters

    order : `int`, optional (default = `3`)
        The longest n-gram of words, up to 3.
    l2 : `float`, optional
        The penalty's weight: 1 / C. By default the folds choose.
    max_weights : `int`, optional
        The n-grams that matter most are kept. Each has a weight for each label, or one for two.
        The default is 250,000 n-grams, or 6 million weights if that is fewer. Past 200 labels it
        is 24 million, of which 3 million are not zero.
    characters : `bool`, optional (default = `True`)
        Whether runs of 3 to 5 characters count, so that misspelt and unseen words do.
    """

    def __init__(
        self,
        order: int = 3,
        l2: Optional[float] = None,
        max_weights: Optional[int] = None,
        characters: bool = True,
    ) -> None:
        super().__init__()
        if not (1 <= order <= MAX_ORDER and all(e is None or e > 0 for e in (l2, max_weights))):
            raise ConfigurationError(
                f"linear_stage needs an order from 1 to {MAX_ORDER}, l2 above 0 and max_weights "
                f"of at least 1, not {order}, {l2} and {max_weights}"
            )
        self._order, self._l2, self._max_weights = order, l2, max_weights
        self._has_characters = characters
        self.ngrams = StoredArray(np.zeros(0, np.int64))
        self.weights = StoredArray(np.zeros((0, 0), np.float16))
        self.masses = StoredArray(np.zeros(0, np.float16))
        self.biases = StoredArray(np.zeros(0, np.float32))
        self._portable: NgramModel | None = None

    def portable(self) -> NgramModel | None:
        """None until it has been fitted."""
        if self._portable is None and len(self.biases.array):
            arrays = self.ngrams, self.weights, self.biases, self.masses
            self._portable = NgramModel(*(each.array for each in arrays))
        return self._portable

    def fit(
        self, corpus: Corpus, vectors: Matrix | None = None, all_folds: bool = False
    ) -> HeldOutFit:
        """Of a large corpus only some texts get logits, and the rest zeros, unless `all_folds`."""
        if corpus.rows > MAX_ROWS:
            raise ConfigurationError(f"linear_stage takes up to {MAX_ROWS:,} words; set it to null")
        every = Folds.of(corpus)
        folds, labels = every.enough(), every.targets.shape[1]
        per_label = _NOT_ZERO // labels if labels > _MANY_LABELS else None
        usual = _MOST_SPARSE_WEIGHTS if per_label else min(_MOST_NGRAMS * labels, _MOST_WEIGHTS)
        most, trial = max(1, (self._max_weights or usual) // labels), folds.enough_labels()
        features = NgramFeatures(
            corpus, self._order, self._has_characters, _CANDIDATES * most, vectors
        )

        @lru_cache(maxsize=3)
        def tables(setting: Setting) -> list[Table]:
            return features.fit(setting, trial, [~each for each in folds.held_out], per_label)

        def losses(setting: Setting) -> NDArray[np.float64]:
            own = zip(tables(setting), folds.held_out, strict=True)
            scores = (table.scores(features.held[out]) for table, out in own)
            return trial.calibration(trial.logits(scores)).losses

        setting = best_setting(
            *self._settings(vectors is not None, every.task.is_exclusive), losses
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

        self.ngrams.array, self._portable = features.keys[kept], None
        self.weights.array = (scale * table.rows(kept)).astype(np.float16)
        self.masses.array = table.masses[kept].astype(np.float16)
        self.biases.array = (scale * table.bias + by.shift).astype(np.float32)
        if not all_folds:
            return HeldOutFit(logits, np.zeros(0, np.float32))

        texts = Packed.of([text for [text] in corpus.examples])
        effects = np.zeros(len(texts.values), np.float32)
        for own, out in zip(compared + rest, every.held_out, strict=True):
            kept = _kept(features, own, ~out, most, share) & (features.orders > 0)
            places = texts.places_of(np.flatnonzero(out))
            model = NgramModel(features.keys[kept], scale * own.rows(kept), own.bias)
            effects[places.values] = model.word_effects(texts.at(places))
        return HeldOutFit(logits, effects)

    def _settings(
        self, has_vectors: bool, is_exclusive: bool
    ) -> tuple[Setting, list[Callable[[Setting], Setting]]]:
        """The usual one, and the ways to change it."""
        ways: list[Any] = [lambda s: replace(s, trusts_ratios=True)]
        if has_vectors:
            ways += [lambda s, size=size: replace(s, vectors=size) for size in (0.5, 0.15)]
        if self._l2 is None:
            ways += [lambda s, by=by: replace(s, cost=s.cost * by) for by in (0.25, 4)]
        usual = 2.0 if is_exclusive and not has_vectors else 0.5
        return Setting(1 / self._l2 if self._l2 else usual, vectors=1.2 * has_vectors), ways

    def _load_from_state_dict(self, state: Any, prefix: str, *args: Any) -> None:
        self._portable = None
        if (keys := state.get(f"{prefix}ngrams._extra_state")) is not None:
            # Format version 1 has no masses, and counts each n-gram as 1.
            state.setdefault(f"{prefix}masses._extra_state", torch.ones(len(keys)).half())
        state.pop(f"{prefix}worth._extra_state", None)  # Only format version 2 has it.
        super()._load_from_state_dict(state, prefix, *args)


def _as_if_new(logits: Logits, corpus: Corpus) -> Logits:
    """Discount each text's logits as a new text's would be, so that calibration allows for that.

    Several labels are calibrated with a shift, which the discount would have to come after.
    """
    if corpus.word_shares is not None and corpus.task.of_classes.is_exclusive:
        texts = Packed.of([text for [text] in corpus.examples])
        is_known = (corpus.word_shares[texts.values] > 0).astype(np.int64)
        discount(logits, is_known, texts.lengths, 0, float(corpus.word_shares.sum()), 1.0)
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
