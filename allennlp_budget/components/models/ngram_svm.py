import warnings

import numpy as np
import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.core.lookup import MAX_ORDER, ROW_BITS, NgramIndex
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.schema.tasks.task import Logits

# Weights over all the labels that fitting may try, for each one that it keeps.
_CANDIDATES = 4
_FOLDS = 5


class NgramSvm(torch.nn.Module, FromParams):
    """An SVM on n-grams that are scaled by their naive Bayes ratios (Wang and Manning, 2012).

    It is the model's `linear_stage`. A pair's model and a regression have none.

    # Parameters

    order : `int`, optional (default = `3`)
        The longest n-gram, up to 3.
    l2 : `float`, optional (default = `0.5`)
        The penalty's weight: 1 / C.
    max_weights : `int`, optional (default = `250000`)
        The n-grams that matter most are kept. Each has a weight for each label, or one for two.
    """

    def __init__(self, order: int = 3, l2: float = 0.5, max_weights: int = 250_000) -> None:
        super().__init__()
        if not (1 <= order <= MAX_ORDER and l2 > 0 and max_weights >= 1):
            raise ConfigurationError(
                f"linear_stage needs an order from 1 to {MAX_ORDER}, l2 above 0 and max_weights "
                f"of at least 1, not {order}, {l2} and {max_weights}"
            )
        self._order, self._l2, self._max_weights = order, l2, max_weights
        self.ngrams = StoredArray(np.zeros(0, np.int64))
        self.weights = StoredArray(np.zeros((0, 0), np.float16))
        self.biases = StoredArray(np.zeros(0, np.float32))

    def portable(self) -> NgramModel | None:
        """None until it has been fitted."""
        if not len(self.biases.array):
            return None
        return NgramModel(self.ngrams.array, self.weights.array, self.biases.array)

    def fit(self, corpus: Corpus) -> None:
        if corpus.rows > MAX_ROWS:
            raise ConfigurationError(f"linear_stage takes up to {MAX_ROWS:,} words; set it to null")
        texts, labels = _texts(corpus), corpus.task.names
        members = np.array([[label == each for label in corpus.labels] for each in labels])
        members = members[1:] if len(members) == 2 else members
        most = max(1, self._max_weights // len(members))
        keys = _common_ngrams(texts, self._order, _CANDIDATES * most)
        weights, biases = np.zeros((len(keys), len(members))), np.zeros(len(members))
        if len(keys):
            features = _features(texts, keys)
            counts = np.bincount(features.indices, minlength=len(keys))
            for column, is_member in enumerate(members):
                weights[:, column], biases[column] = self._fit_one(features, counts, is_member)
            kept = np.sort((-np.square(weights).sum(1) * counts).argsort(kind="stable")[:most])
            keys, weights = keys[kept], weights[kept]
        self.ngrams.array, self.weights.array = keys, weights.astype(np.float16)
        self.biases.array = biases.astype(np.float32)

    def out_of_fold(self, corpus: Corpus) -> Logits:
        """Each training text's logits from a model that has not seen it."""
        folds = corpus.folds(_FOLDS)
        logits = np.zeros((len(folds), len(corpus.task.names)), np.float32)
        for is_out in (folds == fold for fold in np.unique(folds)):
            if not is_out.all():
                svm = NgramSvm(self._order, self._l2, self._max_weights)
                svm.fit(corpus.part(~is_out))
                model = svm.portable()
                assert model is not None
                logits[is_out] = model.logits(_texts(corpus.part(is_out)))
        return logits

    def _fit_one(
        self, features: csr_matrix, counts: NDArray[np.int64], is_member: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], float]:
        """One label against the rest."""
        if is_member.all() or not is_member.any():  # A vocabulary from elsewhere may have it.
            return np.zeros(len(counts)), 1 if is_member.any() else -1
        inside = np.bincount(features[is_member].indices, minlength=len(counts))
        own, others = inside + 1, counts - inside + 1
        ratios = np.log(own / own.sum()) - np.log(others / others.sum())
        scaled = csr_matrix(
            (features.data * ratios[features.indices], features.indices, features.indptr),
            features.shape,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm = LinearSVC(C=1 / self._l2, dual=True, tol=0.05, random_state=0)
            svm.fit(scaled, is_member)
        return svm.coef_[0] * ratios, svm.intercept_[0]


def _texts(corpus: Corpus) -> Packed:
    return Packed.of([text for [text] in corpus.examples])


def _common_ngrams(texts: Packed, order: int, most: int) -> NDArray[np.int64]:
    """Those that occur twice or more."""
    # Shape: (order, words). The n-gram that ends at each word, or 0 where the text is too short.
    found = np.zeros((order, len(texts.values)), np.int64)
    found[0] = texts.values
    for size in range(1, order):
        found[size, 1:] = found[size - 1, :-1] << ROW_BITS | texts.values[1:]
        for position in range(size):
            found[size, texts.starts[texts.lengths > position] + position] = 0
    keys, counts = np.unique(found, return_counts=True)
    is_common = (counts > 1) & (keys > 0)
    return np.sort(keys[is_common][(-counts[is_common]).argsort(kind="stable")[:most]])


def _features(texts: Packed, keys: NDArray[np.int64]) -> csr_matrix:
    columns, lengths = NgramIndex(keys).features(texts.values, texts.lengths)
    values, starts = (
        (np.maximum(lengths, 1) ** -0.5).repeat(lengths),
        np.append(0, lengths.cumsum()),
    )
    features = csr_matrix((values, columns.astype(np.int32), starts), (len(texts), len(keys)))
    features.sort_indices()
    return features
