"""The training texts as rows of a vocabulary: what every learner learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.fingerprints import SeenTexts
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.fitting.census import Census, SplitTexts
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.regression import Regression
from allennlp_budget.schema.tasks.task import Codes

PADDING_ROW = 0
MOST_WORDS = 30_000
"""The size of a vocabulary, unless a config says otherwise."""


@dataclass(frozen=True)
class KnownWords:
    """A model's vocabulary as training has it, with the rare words still readable."""

    census: Census
    forms: Sequence[str]
    """Each row's word. Padding and the unknown word have an empty one."""
    unknown_row: int = 1

    @classmethod
    def commonest(cls, census: Census) -> "KnownWords":
        """Give the vocabulary of the census's commonest words."""
        return cls(census, ["", "", *census.with_public_words(list(census.counts())[:MOST_WORDS])])

    @cached_property
    def lexicon(self) -> Lexicon:
        """The look-up that the model stores, in which the rare words are hidden."""
        rows = {form: row for row, form in enumerate(self.census.hidden(self.forms)) if form}
        return Lexicon(rows, self.unknown_row)

    @cached_property
    def shares(self) -> Scores:
        """Each row's share of a new text's words. It is 0 for a word that one text alone holds."""
        return self.census.word_shares(self.forms)

    @cached_property
    def seen(self) -> SeenTexts:
        """The record of the training texts that the model stores."""
        return self.census.seen_texts()

    def rows_of(self, texts: SplitTexts) -> Packed:
        """Give the rows of these texts' words."""
        rows = self.lexicon.look_up(self.census.words)
        return Packed(rows[texts.words.values], texts.words.lengths)


@dataclass(frozen=True)
class Corpus:
    """Labelled examples. Each is one text, or the two of a pair."""

    task: Task
    vocabulary: KnownWords
    texts: SplitTexts

    @classmethod
    def of(cls, task: Task, records: Sequence[Record]) -> "Corpus":
        """Give the corpus of these records alone, with a vocabulary of its own."""
        census = Census()
        texts = census.add(records)
        task = task.fitted([record.label for record in records])
        return cls(task, KnownWords.commonest(census), texts)

    def with_records(self, records: Sequence[Record]) -> "Corpus":
        """Give the corpus of other examples, such as a teacher's, over the same vocabulary."""
        return Corpus(self.task, self.vocabulary, self.vocabulary.census.split(records))

    def __len__(self) -> int:
        return len(self.texts.records)

    @property
    def records(self) -> Sequence[Record]:
        """The examples as they were given."""
        return self.texts.records

    @property
    def rows(self) -> int:
        """The size of the vocabulary."""
        return len(self.vocabulary.forms)

    @cached_property
    def words(self) -> Packed:
        """The rows of each text's words. A pair's two sides come in turn."""
        return self.vocabulary.rows_of(self.texts)

    @cached_property
    def labels(self) -> list[Any]:
        """Each example's label."""
        return [record.label for record in self.records]

    @cached_property
    def codes(self) -> Codes:
        """The labels as the task's numbers."""
        return self.task.codes(self.labels)

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """How much each example counts. The mean is 1."""
        given = np.array([record.weight or 1 for record in self.records], np.float64)
        return np.asarray(given / given.mean(), np.float32)

    @cached_property
    def is_distinct(self) -> NDArray[np.bool_]:
        """True for one example of each text that training was given, and did not make itself."""
        is_first = np.zeros(len(self), bool)
        is_first[np.unique(self.texts.fingerprints, return_index=True)[1]] = True
        return is_first & self.vocabulary.seen.has(self.texts.fingerprints.tolist())

    def targets(self) -> NDArray[np.float32]:
        """Give (examples, outputs): standardised numbers, or each label's probability.

        Where no teacher spoke, the label is certain.
        """
        if isinstance(self.task, Regression):
            return self.task.standardised(self.codes)
        task = self.task.of_classes
        targets = task.one_hot(self.codes)
        columns = {name: column for column, name in enumerate(task.names)}
        for row, record in enumerate(self.records):
            if record.probs is not None:
                targets[row] = task.in_columns(record.probs, columns)
        return targets

    def unknown_spellings(self) -> Packed:
        """Give, for each text, the character n-grams of its words that have no row."""
        is_unknown = self.words.values == self.vocabulary.unknown_row
        numbers, places = np.unique(self.texts.words.values[is_unknown], return_inverse=True)
        forms = tuple(self.vocabulary.census.words[number] for number in numbers.tolist())
        by_word = Packed(*spell_forms(forms)).take(places)
        ends = np.append(0, by_word.ends)[self.words.count(is_unknown).cumsum()]
        return Packed(by_word.values, np.diff(ends, prepend=0))

    def word_counts(self) -> csr_matrix:
        """Give how often each word occurs in each example, as (examples, rows)."""
        sizes = self.words.lengths.reshape(len(self), -1).sum(1)
        return counts_of(Packed(self.words.values, sizes), self.rows)

    def sample(self, size: int) -> list[Record]:
        """Give at most `size` examples, from all over the corpus."""
        return list(self.records[:: -(-len(self) // size)])


def counts_of(texts: Packed, columns: int) -> csr_matrix:
    """Give how often each id occurs in each text, as (texts, columns)."""
    parts = np.ones(len(texts.values)), texts.values, np.append(0, texts.ends)
    counts = csr_matrix(parts, (len(texts), columns), copy=True)
    counts.sum_duplicates()
    return counts
