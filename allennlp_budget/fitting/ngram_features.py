"""A corpus as the linear stage sees it, and the SVM that is fitted to that.

An entry is a word, a run of words, or a run of characters. A text holds its words and their runs,
and the characters of its unknown words. A known word brings its characters and its vector with it,
so in the fitted table they are folded into the word's row, and cost nothing to read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags, hstack, identity, issparse
from scipy.special import expit

from allennlp_budget.fitting.cross_validation import (
    Folds,
    Mask,
    label_blocks,
    parallel_map,
)
from allennlp_budget.fitting.hinge import Matrix, fit_hinge
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.core.lookup import ROW_BITS, NgramIndex
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.fitting.census import FEWEST_HOLDERS
from allennlp_budget.fitting.ridge import fit_ridge

# The square of the constant feature. It is small, since a few texts say little of labels' shares.
_BIAS = np.float32(0.03)
# A feature that more than this share of the texts hold begins to stand in for the bias.
_COMMON = 0.5
# A run of characters that so many words have gives none of them away.
_SURELY_COMMON = 50
# Beyond both of these, the rare runs of characters add about a tenth of a point.
_FEW_TEXTS, _FEW_FOR_A_LABEL = 500, 40


@dataclass(frozen=True)
class Setting:
    cost: float
    """The SVM's C."""
    trusts_ratios: bool = False
    """Whether a feature's size is its naive Bayes ratio alone (Wang and Manning, 2012), and runs of
    words count most. That suits opinions. Otherwise it is the IDF, tilted by the ratio."""
    vectors: float = 0.0
    """The usual length of a text's sum of word vectors, where its n-grams' is 1."""


@dataclass(frozen=True)
class Table:
    weights: Any
    """(entries, labels). With many labels it is sparse."""
    masses: Matrix
    bias: Matrix

    def scores(self, held: csr_matrix, is_kept: Mask | bool = True) -> Matrix:
        held = held.multiply(is_kept).tocsr()
        return _dense(_normalised(held, self.masses) @ self.weights) + self.bias

    def rows(self, is_kept: Mask) -> Matrix:
        return _dense(self.weights[is_kept])

    def squares(self) -> Matrix:
        """Of the length of each entry's weights."""
        own = self.weights.power(2) if issparse(self.weights) else np.square(self.weights)
        return np.asarray(own.sum(1)).ravel()


class NgramFeatures:
    def __init__(
        self, corpus: Corpus, order: int, has_characters: bool, most: int, vectors: Matrix | None
    ) -> None:
        """`most` limits the runs of words, and those of characters."""
        texts, vocabulary = corpus.words, corpus.vocabulary.forms
        self._is_distinct = corpus.is_distinct
        distinct = texts.at(texts.places_of(np.flatnonzero(self._is_distinct)))
        counts = np.bincount(texts.values, minlength=corpus.rows)
        spelt = _spelt([[form] for form in vocabulary] if has_characters else [])
        unknown = corpus.unknown_spellings() if has_characters else None
        is_seen = (counts[: len(spelt)] > 0).repeat(spelt.lengths)
        characters = np.concatenate([spelt.values[is_seen], *([unknown.values] if unknown else [])])
        self.keys = np.concatenate(
            [
                np.sort(~_commonest(characters, 1, most).astype(np.int64)),
                np.arange(1, corpus.rows),
                _common_runs(distinct, order, most),
            ]
        )
        self.orders = np.searchsorted([1, 1 << ROW_BITS, 1 << 2 * ROW_BITS], self.keys, "right")
        """Each entry's number of words, which is 0 for characters."""
        index, self._words = NgramIndex(self.keys), np.flatnonzero(self.orders == 1)
        places, lengths = index.features(texts.values, texts.lengths, unknown)
        self.held = _matrix(places, lengths, len(self.keys))
        """(texts, entries)"""

        # Shape: (entries, entries). What each brings: itself, and for a word its characters.
        places, lengths = index.features(counts[:0], np.zeros_like(spelt.lengths), spelt)
        sizes = np.zeros(len(self.keys), np.int64)
        sizes[self._words[: len(lengths[1:])]] = lengths[1:]
        self._brings = _matrix(places, sizes, len(sizes)) + identity(len(sizes), np.float32, "csr")
        self._counts = self.counts(np.ones(len(texts), bool))
        self._idf = np.log((1 + len(texts)) / (1 + np.minimum(self._counts, len(texts)))) + 1
        self.is_secret = self._secret_characters(vocabulary, len(corpus.task.names))
        """Which entries count in their words' rows alone, and are never stored by themselves."""
        self._vectors = None if vectors is None else self._centred(vectors[1:])

    def counts(self, is_in: Mask) -> Matrix:
        """How often these texts hold each entry, or a word that brings it."""
        return np.asarray(self._brings.T @ (self.held.T @ is_in.astype(np.float32)))

    def fit(
        self, setting: Setting, folds: Folds, parts: Sequence[Mask], per_label: int | None
    ) -> list[Table]:
        """A table from each part of the texts. A label keeps the `per_label` weights that it uses
        most, or all."""
        targets = folds.targets
        shares = [0.1, 1, 1, 1] if setting.trusts_ratios else [0.35, 1, 0.5, 0.25]
        squares = np.array(shares, np.float32)[self.orders] * self._idf**2
        masses = self._brings @ squares
        # Entries that no text holds take no part until the end.
        used, live = np.flatnonzero(self.held.getnnz(0)), np.flatnonzero(self._counts)
        held, brings = _normalised(self.held, masses), self._brings[:, live]
        dense, vectors = self._summed(held, setting.vectors)
        held, own = held[:, used], brings[used]

        def fitted(job: tuple[Mask, slice]) -> tuple[Any, Matrix]:
            is_in, labels = job
            wanted = np.ascontiguousarray(targets[:, labels])
            shares = wanted if folds.task.has_classes else expit(2 * wanted)
            sizes = squares[live, None] * self._tilts(setting, squares, live, shares, is_in)

            def kernel(found: Matrix) -> Matrix:
                sparse = held @ (own @ (sizes * (own.T @ (held.T @ found))))
                return np.asarray(sparse + dense @ (dense.T @ found) + _BIAS * found.sum(0))

            costs = is_in * folds.weights * np.float32(setting.cost)
            if folds.task.has_classes:
                found = fit_hinge(kernel, wanted, costs, folds.boosts[labels])
            else:
                found = fit_ridge(kernel, wanted, costs)
            weights = brings @ (sizes * (own.T @ (held.T @ found)))
            weights[self._words] += vectors @ (dense.T @ found)
            if per_label is not None and per_label < len(weights):
                effects = np.square(weights) * (self.counts(is_in)[:, None] + 0.5)
                least = np.partition(effects, -per_label, axis=0)[-per_label]
                return csr_matrix(weights * (effects >= least)), _BIAS * found.sum(0)
            return weights, _BIAS * found.sum(0)

        blocks = label_blocks(targets.shape[1])
        results = iter(parallel_map(fitted, list(product(parts, blocks))))
        joined = (
            map(_side_by_side, zip(*[next(results) for _ in blocks], strict=True)) for _ in parts
        )
        if self._vectors is not None:
            return [Table(weights, masses, bias) for weights, bias in joined]
        # A word that only held-out texts have would be unknown to a model of the others.
        seen = (self._brings @ (squares * (self.counts(is_in) > 0)) for is_in in parts)
        return [
            Table(weights, own, bias) for (weights, bias), own in zip(joined, seen, strict=True)
        ]

    def _secret_characters(self, vocabulary: Sequence[str], labels: int) -> Mask:
        """Mark the rare runs of characters, from whose hashes a rare word could be pieced together.

        A small corpus needs them to know the forms of its words, and keeps those without a digit.
        """
        is_rare = (self.orders == 0) & (self.counts(self._is_distinct) < _SURELY_COMMON)
        holders = (self.held[self._is_distinct] @ self._brings[:, is_rare]).getnnz(0)
        is_rare[is_rare] = holders < FEWEST_HOLDERS
        if self._is_distinct.sum() > max(_FEW_TEXTS, _FEW_FOR_A_LABEL * labels):
            return np.asarray(is_rare)
        rows = [row for row, form in enumerate(vocabulary[1:]) if not any(map(str.isdigit, form))]
        return np.asarray(is_rare & (self._brings[self._words[rows]].getnnz(0) == 0))

    def _tilts(
        self,
        setting: Setting,
        squares: Matrix,
        live: NDArray[np.int64],
        wanted: Matrix,
        is_in: Mask,
    ) -> Matrix:
        """The naive Bayes ratios' factor on each feature's square, for each label. About 1."""
        inside = (self._brings.T @ (self.held.T @ (wanted * is_in[:, None])))[live]
        counts = self.counts(is_in)[live, None]
        own, others = inside + 1, np.maximum(counts - inside, 0) + 1
        ratios = np.abs(np.log(own / own.sum(0)) - np.log(others / others.sum(0)))
        if setting.trusts_ratios:
            ratios = np.square(ratios / self._idf[live, None])
        use = (self._counts * squares)[live]
        ratios *= use.sum() / (use @ ratios + 1e-9)
        tilts = ratios if setting.trusts_ratios else 0.4 + 0.6 * ratios
        is_common = counts[:, 0] > _COMMON * is_in.sum()
        tilts[is_common] *= _apart_from_bias(counts[is_common], inside[is_common], wanted[is_in])
        return np.asarray(tilts)

    def _centred(self, vectors: Matrix) -> Matrix:
        """Less the corpus's mean, and times the IDF. A word without a vector keeps its zeros."""
        idf = self._idf[self._words] * vectors.any(1)
        use = self._counts[self._words] * idf
        return np.asarray((vectors - use @ vectors / (use.sum() + 1e-9)) * idf[:, None])

    def _summed(self, held: csr_matrix, length: float) -> tuple[Matrix, Matrix]:
        """Each text's vector and each word's, with the texts' at about this length."""
        if self._vectors is None or not length:
            none = np.zeros((len(self._words), 0), np.float32)
            return np.zeros((held.shape[0], 0), np.float32), none
        sums = held[:, self._words] @ self._vectors
        scale = length / (np.sqrt(np.square(sums).sum(1).mean()) + 1e-9)
        return scale * sums, scale * self._vectors


def _apart_from_bias(counts: Matrix, inside: Matrix, targets: Matrix) -> Matrix:
    """Give a factor on the square of each common feature, for each label.

    A feature that nearly every text holds, such as a signature, would take over the bias, and a new
    text without it would lose that. So it shrinks as the texts that lack it get fewer, unless to
    lack it tells the label. `inside` is how many of the `counts` texts that hold it have the label.
    """
    texts = len(targets)
    lacking = np.maximum(1 - counts / texts, 0)
    shares = targets.mean(0)
    covariance = inside / texts - (1 - lacking) * shares
    variances = lacking * (1 - lacking) * shares * (1 - shares)
    correlation = np.divide(covariance**2, variances, np.zeros_like(inside), where=variances > 0)
    return np.asarray(np.maximum((lacking / (1 - _COMMON)) ** 2, correlation).clip(max=1))


def _side_by_side(blocks: Sequence[Any]) -> Any:
    return hstack(blocks, "csr") if issparse(blocks[0]) else np.hstack(blocks)


def _dense(matrix: Any) -> Matrix:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix)


def _normalised(held: csr_matrix, masses: Matrix) -> csr_matrix:
    return diags(np.maximum(held @ masses, 1e-9) ** -0.5) @ held


def _matrix(places: NDArray[np.uint32], lengths: NDArray[np.int64], columns: int) -> csr_matrix:
    parts = (
        np.ones(len(places), np.float32),
        places.astype(np.int32),
        np.append(0, lengths.cumsum()),
    )
    return csr_matrix(parts, (len(lengths), columns)).sorted_indices()


def _spelt(groups: Sequence[Sequence[str]]) -> Packed:
    """The character n-grams of each group of words."""
    hashes, lengths = spell_forms(tuple(chain.from_iterable(groups)))
    ends = np.append(0, lengths.cumsum())[np.cumsum([0, *map(len, groups)])]
    return Packed(hashes, np.diff(ends))


def _runs(texts: Packed, order: int) -> NDArray[np.int64]:
    """The key of every run of two to `order` words."""
    # Shape: (order, words). The run that ends at each word, or 0 where the text is too short.
    found = np.zeros((order, len(texts.values)), np.int64)
    found[0] = texts.values
    for size in range(1, order):
        found[size, 1:] = found[size - 1, :-1] << ROW_BITS | texts.values[1:]
        for position in range(size):
            found[size, texts.starts[texts.lengths > position] + position] = 0
    return np.asarray(found[1:][found[1:] > 0])


def _common_runs(texts: Packed, order: int, most: int) -> NDArray[np.int64]:
    """Give the keys of the runs of words that enough texts hold. Rarer ones would spell a text."""
    keys = _commonest(_runs(texts, order), FEWEST_HOLDERS, most).astype(np.int64)
    places, _ = NgramIndex(keys).features(texts.values, texts.lengths, None)
    return np.asarray(keys[np.bincount(places, minlength=len(keys)) >= FEWEST_HOLDERS])


def _commonest(found: NDArray[np.integer], least: int, most: int) -> NDArray[np.integer]:
    keys, counts = np.unique(found, return_counts=True)
    keys, counts = keys[counts >= least], counts[counts >= least]
    return np.sort(keys[(-counts).argsort(kind="stable")[:most]])
