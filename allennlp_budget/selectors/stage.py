"""What a selector may learn from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from allennlp.data import Instance
from allennlp.models import Model
from scipy.sparse import csr_matrix

from allennlp_budget.dataset_readers.fields import label_in, words_in

if TYPE_CHECKING:
    from allennlp_budget.models.budgeted import BudgetedModel


@dataclass(frozen=True)
class SelectorStage:
    classifier: "BudgetedModel"
    instances: Callable[[], Iterable[Instance]]
    """Reads the whole training texts."""
    train: Callable[[Model], None]
    """Runs the config's `selector_trainer` on a model, over those texts."""

    def word_counts(self) -> tuple[csr_matrix, list[str]]:
        """How often each word occurs in each example, as (examples, rows); and the labels."""
        look_up = self.classifier.lexicon.look_up
        texts, labels = [], []
        for instance in self.instances():
            texts.append(look_up([word for side in words_in(instance).values() for word in side]))
            labels.append(label_in(instance))
        word_ids, starts = np.concatenate(texts), np.cumsum([0, *map(len, texts)])
        shape = len(texts), self.classifier.vocab.get_vocab_size("tokens")
        counts = csr_matrix((np.ones(len(word_ids)), word_ids, starts), shape)
        counts.sum_duplicates()
        return counts, labels
