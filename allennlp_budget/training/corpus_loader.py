"""Batches straight from the corpus, for a word model under `allennlp-budget train`.

They are those that "sampled_fragments" and a bucket sampler would give, with no `Instance` built.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from allennlp.data import DataLoader, TensorDict, Vocabulary
from torch import Tensor

from allennlp_budget.components.readers.fields import field_names
from allennlp_budget.core.cut import Scores, cut
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.corpus import PADDING_ROW, Corpus
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Codes

# Examples are sorted by their length times up to this much more or less, so that batches vary.
_LENGTH_NOISE = 0.1


@dataclass(frozen=True)
class TrainingCut:
    """One way to make a training fragment."""

    fragmenter: Fragmenter
    held_out_scores: Scores | None
    """For each word of the corpus. Without them the fragmenter's scorer is asked."""


def label_tensor(task: Task, codes: Codes) -> Tensor:
    """Give the codes as a model takes them. Several labels have a last column for unseen ones."""
    if isinstance(task, Multilabel):
        codes = np.pad(codes, [(0, 0), (0, len(task.names) + 1 - codes.shape[1])])
    return torch.from_numpy(codes)


def example_fields(corpus: Corpus) -> dict[str, Tensor]:
    """Give the fields that an example shares with its fragments, each with a row for each."""
    fields = {"label": label_tensor(corpus.task, corpus.codes)}
    if any(record.probs is not None for record in corpus.records):
        fields["probs"] = torch.from_numpy(corpus.targets())
    if any(record.weight is not None for record in corpus.records):
        fields["weight"] = torch.tensor([float(each.weight or 1) for each in corpus.records])
    return fields


class CorpusLoader(DataLoader):
    """One reading of the corpus, in which each example is cut by one of `cuts`, drawn at random.

    Without cuts the texts are whole.
    """

    def __init__(
        self,
        corpus: Corpus,
        fields: dict[str, Tensor],
        batch_size: int,
        cuts: Sequence[TrainingCut] = (),
    ) -> None:
        generator = np.random.default_rng(random.getrandbits(63))
        self._sides = field_names(corpus.task.pairs)
        self._fields = fields
        self._device = torch.device("cpu")
        self._words = corpus.words
        if cuts:
            choices = generator.integers(len(cuts), size=len(corpus)).repeat(len(self._sides))
            self._words = _fragments(corpus.words, cuts, choices)
        self._starts = self._words.starts
        lengths = self._words.lengths[:: len(self._sides)]
        noise = generator.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(corpus))
        order = (lengths * noise).argsort()
        batches = np.split(order, range(batch_size, len(order), batch_size))
        self._batches = [batches[place] for place in generator.permutation(len(batches))]

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[TensorDict]:
        for examples in self._batches:
            rows = torch.from_numpy(examples)
            batch: dict[str, Any] = {
                name: values[rows].to(self._device) for name, values in self._fields.items()
            }
            for side, name in enumerate(self._sides):
                word_ids = self._padded(len(self._sides) * examples + side)
                batch[name] = {"tokens": {"tokens": word_ids.to(self._device)}}
            yield batch

    def index_with(self, vocab: Vocabulary) -> None:
        """The corpus has its rows already."""

    def set_target_device(self, device: torch.device) -> None:
        self._device = device

    def _padded(self, texts: Any) -> Tensor:
        lengths = self._words.lengths[texts, None]
        steps = np.arange(lengths.max())
        is_word = steps < lengths
        padded = np.full(is_word.shape, PADDING_ROW, np.int64)
        padded[is_word] = self._words.values[(self._starts[texts, None] + steps)[is_word]]
        return torch.from_numpy(padded)


def _fragments(words: Packed, cuts: Sequence[TrainingCut], choices: Any) -> Packed:
    """Cut each text by the cut whose place it has in `choices`."""
    is_kept = np.zeros(len(words.values), bool)
    for place, way in enumerate(cuts):
        places = words.places_of(np.flatnonzero(choices == place))
        if way.held_out_scores is None:
            scores = way.fragmenter.scorer.score(words.at(places))
        else:
            scores = way.held_out_scores[places.values]
        kept = cut(Packed(scores, places.lengths), way.fragmenter.budget, rule=way.fragmenter.rule)
        is_kept[places.values[kept.values]] = True
    return Packed(words.values[is_kept], words.count(is_kept))
