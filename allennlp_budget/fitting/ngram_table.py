"""One fit of the linear stage: a row of weights for each entry, before pruning and calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csr_matrix, diags, hstack, identity, issparse
from scipy.special import expit

from allennlp_budget.fitting.cross_validation import Folds, Mask
from allennlp_budget.fitting.feature_scaling import naive_bayes_ratios, taper_common_features
from allennlp_budget.fitting.hinge import Matrix, fit_hinge
from allennlp_budget.fitting.ngram_features import NgramFeatures
from allennlp_budget.fitting.parallel import map_label_blocks
from allennlp_budget.fitting.ridge import fit_ridge

# The square of the constant feature grows with the number of texts, from the first pair to the
# second. A few texts say little of the labels' shares, but a rare label needs a large bias.
_TEXTS, _BIAS_VARIANCES = (500, 5000), (0.03, 1.0)
# Factors on the squared size of a run of characters, and of a run of one, two and three words.
_BY_ORDER = np.array([0.35, 1, 0.5, 0.25], np.float32)
_BY_ORDER_WITH_RATIOS = np.array([0.1, 1, 1, 1], np.float32)
_LABELS_IN_A_BLOCK = 8


@dataclass(frozen=True)
class Hyperparameters:
    """What cross-validation chooses for a fit."""

    cost: float
    """The SVM's C."""
    trusts_ratios: bool = False
    """Whether a feature's size is its naive Bayes ratio alone (Wang and Manning, 2012), and runs of
    words count most. That suits opinions. Otherwise it is the IDF, tilted by the ratio."""
    tilt: float = 0.6
    """How much of its squared size then goes by the ratio. Among many labels, none is best."""
    vector_length: float = 0.0
    """The usual length of a text's sum of word vectors, where its n-grams' is 1."""


@dataclass(frozen=True)
class Table:
    """The arrays of an `NgramModel`, with a row for every entry."""

    weights: Matrix | csr_matrix
    """(entries, labels). With many labels it is sparse."""
    masses: Matrix
    bias: Matrix
    counts: Matrix
    """How often its training texts hold each entry."""

    def scores(self, held: csr_matrix, is_kept: Mask | None = None) -> Matrix:
        """Give the scores of some texts, by all the entries or by some."""
        if is_kept is not None:
            held = held @ diags(is_kept.astype(np.float32))
        return _dense(_normalised(held, self.masses) @ self.weights) + self.bias

    def rows(self, is_kept: Mask) -> Matrix:
        """Give some entries' weights."""
        return _dense(self.weights[is_kept])

    def effects(self) -> Matrix:
        """Give about how much each entry adds to the squared scores of new texts."""
        if isinstance(self.weights, np.ndarray):
            squares = np.einsum("el,el->e", self.weights, self.weights)
        else:
            squares = np.asarray(self.weights.power(2).sum(1)).ravel()
        return np.asarray(squares * _expected(self.counts))


def fit_table(
    features: NgramFeatures,
    hyperparameters: Hyperparameters,
    folds: Folds,
    held_out: Mask | None,
    weights_per_label: int | None,
) -> Table:
    """Fit an SVM for each label, or a ridge for each target, to the texts that are not held out.

    A label keeps the `weights_per_label` weights that have the most effect, or all.
    """
    rows = folds.training_rows(held_out)
    design = _Design(features, features.held[rows], hyperparameters)
    costs = folds.weights[rows] * np.float32(hyperparameters.cost)
    boosts = folds.boosts

    def fit_block(labels: slice) -> tuple[Matrix | csr_matrix, Matrix]:
        targets = folds.targets[rows, labels]
        if folds.task.has_classes:
            variances = design.variances(targets)
            solution = fit_hinge(design.matrix, targets, costs, boosts[labels], variances)
        else:
            # For the ratios, a text is of the class "high" as far as its target is above the mean.
            variances = design.variances(expit(2 * targets))
            solution = fit_ridge(design.matrix, targets, costs, variances)
        weights = design.folded(solution)
        if weights_per_label is not None and weights_per_label < len(weights):
            return _sparsified(weights, design.counts, weights_per_label), solution[-1]
        return weights, solution[-1]

    blocks = map_label_blocks(fit_block, folds.targets.shape[1], _LABELS_IN_A_BLOCK)
    weights, biases = zip(*blocks, strict=True)
    joined = hstack(weights, "csr") if issparse(weights[0]) else np.hstack(weights)
    return Table(joined, design.masses, np.concatenate(biases), design.counts)


class _Design:
    """The design matrix of some training texts, in which each word is spelt out.

    Its columns are the entries that the texts hold or bring, any vectors' dimensions, and a 1.
    """

    def __init__(
        self, features: NgramFeatures, held: csr_matrix, hyperparameters: Hyperparameters
    ) -> None:
        self._features = features
        self._held = held
        self._trusts_ratios = hyperparameters.trusts_ratios
        self._tilt = hyperparameters.tilt
        self.counts = features.counts_in(held)
        self._used = np.flatnonzero(self.counts)
        self._brings = features.brings[:, self._used]

        by_order = _BY_ORDER_WITH_RATIOS if self._trusts_ratios else _BY_ORDER
        squared_sizes = by_order[features.orders] * features.idf**2
        self._squared_sizes = squared_sizes[self._used, None]
        if features.vectors is None:
            # What only held-out texts hold would be unknown to a model of the others.
            squared_sizes = squared_sizes * (self.counts > 0)
        self.masses: Matrix = features.brings @ squared_sizes

        normalised = _normalised(held, self.masses)
        text_vectors, self._word_vectors = self._vectors(normalised, hyperparameters.vector_length)
        dense = csr_matrix(np.column_stack([text_vectors, np.ones(held.shape[0], np.float32)]))
        # The dense columns join before the words are spelt out, while a copy is still small.
        unspelt = hstack([normalised, dense], "csr")
        del normalised
        spelling = block_diag([self._brings, identity(dense.shape[1], np.float32)], "csr")
        self.matrix: csr_matrix = unspelt @ spelling

    def variances(self, targets: Matrix) -> Matrix:
        """Give the square of each column's size for each label, as (columns, labels)."""
        variances = np.ones((self.matrix.shape[1], targets.shape[1]), np.float32)
        variances[-1] = np.interp(len(targets), _TEXTS, _BIAS_VARIANCES)
        if len(self._used):
            variances[: len(self._used)] = self._squared_sizes * self._factors(targets)
        return variances

    def _factors(self, targets: Matrix) -> Matrix:
        """Give each label's factors on the entries' squared sizes. On average they are about 1."""
        counts = self.counts[self._used, None]
        label_counts = self._brings.T @ (self._held.T @ targets)
        factors = naive_bayes_ratios(counts, label_counts)
        if self._trusts_ratios:
            factors = np.square(factors / self._features.idf[self._used, None])
        usage = (counts * self._squared_sizes).ravel()
        factors *= usage.sum() / (usage @ factors + 1e-9)
        if not self._trusts_ratios:
            factors = 1 - self._tilt + self._tilt * factors
        taper_common_features(factors, counts, label_counts, targets)
        return factors

    def folded(self, solution: Matrix) -> Matrix:
        """Turn the columns' weights into the entries': a word's include all that it brings."""
        weights: Matrix = self._brings @ solution[: len(self._used)]
        if self._word_vectors.size:
            weights[self._features.words] += self._word_vectors @ solution[len(self._used) : -1]
        return weights

    def _vectors(self, normalised: csr_matrix, length: float) -> tuple[Matrix, Matrix]:
        """Give each text's vector and each word's, with the texts' at about this length."""
        vectors = self._features.vectors
        if vectors is None or not normalised.shape[0]:
            return np.zeros((normalised.shape[0], 0), np.float32), np.zeros((0, 0), np.float32)
        sums = normalised[:, self._features.words] @ vectors
        scale = length / (np.sqrt(np.square(sums).sum(1).mean()) + 1e-9)
        return scale * sums, scale * vectors


def _expected(counts: Matrix) -> Matrix:
    """A new text may hold an entry that the training texts lack, if less often than the others."""
    return counts + np.float32(0.5)


def _sparsified(weights: Matrix, counts: Matrix, most: int) -> csr_matrix:
    effects = np.square(weights) * _expected(counts)[:, None]
    least = np.partition(effects, -most, axis=0)[-most]
    return csr_matrix(weights * (effects >= least))


def _normalised(held: csr_matrix, masses: Matrix) -> csr_matrix:
    """Divide each text's row by the root of the sum of its masses."""
    scales = np.maximum(held @ masses, 1e-9) ** -0.5
    values = held.data * scales.repeat(np.diff(held.indptr))
    return csr_matrix((values, held.indices, held.indptr), held.shape)


def _dense(matrix: Matrix | csr_matrix) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
