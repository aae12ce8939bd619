"""The whole training texts, in the form that selectors learn from."""

import zlib
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.schema.labels import Label
from allennlp_budget.schema.tasks import Task


@dataclass(frozen=True)
class Corpus:
    examples: list[list[WordIds]]
    """Each is one text, or the two of a pair."""
    labels: list[Label]
    rows: int
    """The size of the vocabulary."""
    task: Task

    def targets(self) -> NDArray[Any]:
        return self.task.linear_targets(self.labels)

    def folds(self, count: int) -> NDArray[np.int64]:
        """Each example's fold. It goes by content, so that copies of a text share one."""
        return np.array([content_key(example[0]) % count for example in self.examples])

    def part(self, is_in: NDArray[np.bool_]) -> "Corpus":
        examples, labels = compress(self.examples, is_in), compress(self.labels, is_in)
        return Corpus(list(examples), list(labels), self.rows, self.task)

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
