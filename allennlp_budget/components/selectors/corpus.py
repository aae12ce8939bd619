"""The whole training texts, in the form that selectors learn from."""

import zlib
from collections.abc import Hashable, Sequence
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
    sources: Sequence[int | None] = ()
    """Each example's fingerprint, or None for one that training made of another text."""
    word_shares: Scores | None = None
    """Each row's share of a new text's words. It is 0 for a word that one text alone holds."""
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

    def copy_keys(self) -> list[Hashable]:
        """Give each example a key, which its copies share."""
        sources = self.sources or [None] * len(self.examples)
        return [
            source or tuple(side.tobytes() for side in example)
            for source, example in zip(sources, self.examples, strict=True)
        ]

    def is_distinct(self) -> NDArray[np.bool_]:
        """Mark one example for each text that training was given."""
        firsts = {key: row for row, key in reversed(list(enumerate(self.copy_keys())))}
        rows = [row for row in firsts.values() if not self.sources or self.sources[row]]
        return np.isin(np.arange(len(self.examples)), rows)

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
