"""A corpus as the linear stage sees it.

An entry is a word, a run of words, or a run of characters. A text holds its words and their runs,
and the characters of its unknown words. A known word brings its characters and its vector with it,
so in the fitted table they are folded into the word's row, and cost nothing to read.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, identity

from allennlp_budget.core.lookup import ROW_BITS, NgramIndex
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.fitting.census import FEWEST_HOLDERS
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.cross_validation import Mask
from allennlp_budget.fitting.hinge import Matrix

Keys = NDArray[np.int64]

# A run of characters that so many words have gives none of them away.
_SURELY_COMMON = 50
# Beyond both of these, the rare runs of characters add about a tenth of a point.
_FEW_TEXTS = 500
_FEW_FOR_A_LABEL = 40


class NgramFeatures:
    """The entries of a corpus, and which texts hold them.

    It takes runs of up to `order` words. `most_runs` limits those, and the runs of characters.
    """

    def __init__(
        self,
        corpus: Corpus,
        order: int,
        has_characters: bool,
        most_runs: int,
        vectors: Matrix | None,
    ) -> None:
        texts = corpus.words
        forms = corpus.vocabulary.forms if has_characters else [""] * corpus.rows
        spellings = Packed(*spell_forms(tuple(forms)))
        unknown = corpus.unknown_spellings() if has_characters else None
        distinct_texts = texts.take(np.flatnonzero(corpus.is_distinct))

        self.keys: Keys = np.concatenate(
            [
                _character_keys(texts, spellings, unknown, most_runs),
                np.arange(1, corpus.rows),
                _common_run_keys(distinct_texts, order, most_runs),
            ]
        )
        """Each entry's key, as `NgramIndex` takes it."""
        self.orders = np.searchsorted([1, 1 << ROW_BITS, 1 << 2 * ROW_BITS], self.keys, "right")
        """Each entry's number of words, which is 0 for characters."""
        self.words = np.flatnonzero(self.orders == 1)
        """The entry of each row of the vocabulary after the padding."""

        self._index = NgramIndex(self.keys)
        self.held = self.held_by(texts, unknown)
        """(texts, entries): 1 where a text holds an entry."""
        self.brings = self._brought(spellings)
        """(entries, entries): 1 for an entry itself, and for a word's characters."""
        self.counts = self.counts_in(self.held)
        self.idf = np.log((1 + len(texts)) / (1 + np.minimum(self.counts, len(texts)))) + 1
        self.is_secret = self._secret_characters(corpus)
        """Which entries count in their words' rows alone, and are never stored by themselves."""
        self.vectors = None if vectors is None else self._centred(vectors[1:])
        """The vector of each of `words`."""

    def held_by(self, texts: Packed, unknown_spellings: Packed | None) -> csr_matrix:
        """Give what `held` would be for any texts over the same vocabulary."""
        return self._matrix(*self._index.features(texts.values, texts.lengths, unknown_spellings))

    def counts_in(self, held: csr_matrix) -> Matrix:
        """Give how often some rows of `held` hold each entry, or a word that brings it."""
        return np.asarray(self.brings.T @ (held.T @ np.ones(held.shape[0], np.float32)))

    def _matrix(self, entries: NDArray[np.uint32], lengths: NDArray[np.int64]) -> csr_matrix:
        ones = np.ones(len(entries), np.float32)
        starts = np.append(0, lengths.cumsum())
        return csr_matrix((ones, entries.astype(np.int32), starts), (len(lengths), len(self.keys)))

    def _brought(self, spellings: Packed) -> csr_matrix:
        no_words = np.zeros(len(spellings), np.int64)
        characters, lengths_by_row = self._index.features(no_words[:0], no_words, spellings)
        lengths = np.zeros(len(self.keys), np.int64)
        lengths[self.words] = lengths_by_row[1:]
        return self._matrix(characters, lengths) + identity(len(self.keys), np.float32, "csr")

    def _secret_characters(self, corpus: Corpus) -> Mask:
        """Mark the rare runs of characters, from whose hashes a rare word could be pieced together.

        A small corpus needs them to know the forms of its words, and keeps those without a digit.
        """
        held = self.held[corpus.is_distinct]
        is_rare: Mask = (self.orders == 0) & (self.counts_in(held) < _SURELY_COMMON)
        holders = (held @ self.brings[:, is_rare]).getnnz(0)
        is_rare[is_rare] = holders < FEWEST_HOLDERS
        if held.shape[0] > max(_FEW_TEXTS, _FEW_FOR_A_LABEL * len(corpus.task.names)):
            return is_rare
        has_digit = np.array([any(map(str.isdigit, form)) for form in corpus.vocabulary.forms[1:]])
        is_in_a_plain_word = self.brings[self.words[~has_digit]].getnnz(0) > 0
        return np.asarray(is_rare & ~is_in_a_plain_word)

    def _centred(self, vectors: Matrix) -> Matrix:
        """Subtract the corpus's mean, and weigh by IDF. A word without a vector keeps its zeros."""
        idf = self.idf[self.words] * vectors.any(1)
        usage = self.counts[self.words] * idf
        mean = np.einsum("w,wd->d", usage, vectors) / (usage.sum() + 1e-9)
        return np.asarray((vectors - mean) * idf[:, None], np.float32)


def _character_keys(texts: Packed, spellings: Packed, unknown: Packed | None, most: int) -> Keys:
    """Give the keys of the commonest runs of characters in the texts' words, known or not."""
    is_used = np.bincount(texts.values, minlength=len(spellings)) > 0
    hashes = spellings.values[is_used.repeat(spellings.lengths)]
    if unknown is not None:
        hashes = np.append(hashes, unknown.values)
    return np.sort(~_commonest(hashes, 1, most))


def _common_run_keys(texts: Packed, order: int, most: int) -> Keys:
    """Give the keys of the runs of words that enough texts hold. Rarer ones would spell a text."""
    keys = _commonest(_run_keys(texts, order), FEWEST_HOLDERS, most)
    entries, _ = NgramIndex(keys).features(texts.values, texts.lengths, None)
    return np.asarray(keys[np.bincount(entries, minlength=len(keys)) >= FEWEST_HOLDERS])


def _run_keys(texts: Packed, order: int) -> Keys:
    """Give the key of every run of two to `order` words."""
    # Shape: (order, words). The run that ends at each word, or 0 where the text is too short.
    runs = np.zeros((order, len(texts.values)), np.int64)
    runs[0] = texts.values
    for size in range(1, order):
        runs[size, 1:] = runs[size - 1, :-1] << ROW_BITS | texts.values[1:]
        for position in range(size):
            runs[size, texts.starts[texts.lengths > position] + position] = 0
    return np.asarray(runs[1:][runs[1:] > 0])


def _commonest(values: NDArray[np.integer], least_count: int, most: int) -> Keys:
    """Give the `most` commonest of the values that occur often enough, sorted."""
    distinct, counts = np.unique(values, return_counts=True)
    is_frequent = counts >= least_count
    commonest = (-counts[is_frequent]).argsort(kind="stable")[:most]
    return np.sort(distinct[is_frequent][commonest]).astype(np.int64)
