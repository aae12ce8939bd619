"""The whole training texts, in the form that selectors learn from."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.schema.labels import Label, Probs
from allennlp_budget.schema.tasks import Task


@dataclass(frozen=True)
class Corpus:
    examples: list[list[WordIds]]
    """Each is one text, or the two of a pair."""
    labels: list[Label]
    rows: int
    """The size of the vocabulary."""
    task: Task
    forms: Sequence[str] = ()
    """Each row's word. A row that is no word has an empty one."""
    unknown: Sequence[Sequence[str]] = ()
    """Each example's words that have no row."""
    probs: Sequence[Probs | None] = ()
    """What a teacher said of each example, if any has one."""
    given_weights: Sequence[float] = ()
    held_out_effects: Scores | None = None
    """Each word's effect, text after text, on a linear stage that was fitted without its text."""

    def probabilities(self) -> NDArray[np.float32]:
        """(examples, labels). Where no teacher spoke, the label is certain."""
        task = self.task.of_classes
        found = task.certain(task.codes(self.labels))
        columns = {name: column for column, name in enumerate(task.names)}
        for row, own in enumerate(self.probs):
            if own is not None:
                found[row] = task.in_columns(own, columns)
        return found

    def weights(self) -> NDArray[np.float32]:
        """Each example's. Their mean is 1."""
        own = np.array(self.given_weights or np.ones(len(self.labels)))
        return np.asarray(own / own.mean(), np.float32)

    def targets(self) -> NDArray[Any]:
        return self.task.linear_targets(self.labels)

    def folds(self, count: int) -> NDArray[np.int64]:
        """Each example's fold. It goes by content, so that copies of a text share one."""
        return np.array([content_key(example[0]) % count for example in self.examples])

    def word_counts(self) -> csr_matrix:
        return counts_of(self.examples, self.rows)

    def sample(self, size: int) -> list[WordIds]:
        """The texts of at most `size` examples, from all over the corpus."""
        return list(chain.from_iterable(self.examples[:: -(-len(self.examples) // size)]))


def content_key(text: WordIds) -> int:
    return zlib.crc32(text.tobytes())


def counts_of(examples: list[list[WordIds]], columns: int) -> csr_matrix:
    """How often each id occurs in each example, as (examples, columns)."""
    ids = np.concatenate(list(chain.from_iterable(examples)))
    starts = np.cumsum([0, *(sum(map(len, example)) for example in examples)])
    counts = csr_matrix((np.ones(len(ids)), ids, starts), (len(examples), columns))
    counts.sum_duplicates()
    return counts
