"""Readers of blank-out text: lines 4 and 5 of Algorithm 1 (Parvez et al.)."""

import copy
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput, WorkerInfo
from allennlp.data.fields import Field, TextField

from allennlp_budget.dataset_readers.fields import (
    SINGLE,
    OpenLabelField,
    apply_word_indexers,
    label_in,
    sides_in,
    words_in,
)
from allennlp_budget.dataset_readers.labelled_texts import LabelledTextsReader
from allennlp_budget.dataset_readers.word_tokenizer import WordTokenizer
from allennlp_budget.files.records import PAIR
from allennlp_budget.selection.budget import DEFAULT_BUDGETS, Budget, checked_fractions
from allennlp_budget.selection.cut import cut
from allennlp_budget.selection.lexicon import Lexicon
from allennlp_budget.selection.scorer import Scorer


class FragmentReader(DatasetReader):
    """Wraps a reader of whole texts, and emits fragments of them.

    As built from a config it has no selectors, and emits the texts whole. Training calls
    `with_selectors` once it has learned them.

    # Parameters

    base_reader : `DatasetReader`, optional (default = "labelled_texts")
        Its instances need the fields `tokens` (or `premise` and `hypothesis`) and `label`. If
        it takes a tokenizer, that must be "budget_words".
    budgets : `list[float]`, optional (default = `[0.1, 0.2, ..., 1.0]`)
        The budgets to make fragments at.
    selectors : `list[str]`, optional
        Which of the model's selectors make them. The default is the model's `selector`.
    """

    def __init__(
        self,
        base_reader: Optional[DatasetReader] = None,
        budgets: Any = DEFAULT_BUDGETS,
        selectors: Optional[list[str]] = None,
        **kwargs: Any,
    ) -> None:
        # The base reader shards, so that a text's fragments stay together.
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        self._base_reader = base_reader or LabelledTextsReader()
        tokenizer = getattr(self._base_reader, "_tokenizer", None)
        if tokenizer is not None and not isinstance(tokenizer, WordTokenizer):
            raise ConfigurationError(
                f"the base reader splits words with {type(tokenizer).__name__}, but predictions "
                'would not; give it "tokenizer": {"type": "budget_words"}'
            )
        # The model applies the word cap.
        self._budgets = [Budget(fraction, sys.maxsize) for fraction in checked_fractions(budgets)]
        self.selector_names = selectors
        self._lexicon: Lexicon | None = None
        self._scorers: Sequence[Scorer] = ()

    def with_selectors(self, lexicon: Lexicon, scorers: Sequence[Scorer]) -> "FragmentReader":
        """A copy of this reader that emits the fragments which `scorers` choose."""
        reader = copy.copy(self)
        reader._lexicon, reader._scorers = lexicon, scorers
        return reader

    def _cuts(self) -> Iterable[tuple[Scorer, Budget]]:
        """The ways to cut the next text."""
        raise NotImplementedError

    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        for instance in self._base_reader.read(file_path):
            sides = sides_in(instance)
            if tuple(sides) not in (SINGLE, PAIR) or "label" not in instance:
                raise ConfigurationError(
                    f'{file_path}: the base reader must give the fields "tokens" (or "premise" and '
                    f'"hypothesis") and "label", but gave {sorted(instance)}'
                )
            label = OpenLabelField(label_in(instance))
            if self._lexicon is None:
                record = {"record": instance["record"]} if "record" in instance else {}
                whole = {name: TextField(side.tokens) for name, side in sides.items()}
                yield Instance({**whole, "label": label, **record})
                continue
            ids = {name: self._lexicon.look_up(words) for name, words in words_in(instance).items()}
            for scorer, budget in self._cuts():
                fields: dict[str, Field[Any]] = {"label": label}
                for name, side in sides.items():
                    kept = cut(scorer.score(ids[name]), budget).tolist()
                    fields[name] = TextField([side.tokens[i] for i in kept])
                yield Instance(fields)

    def text_to_instance(self, *inputs: Any, **kwargs: Any) -> Instance:
        return self._base_reader.text_to_instance(*inputs, **kwargs)

    def apply_token_indexers(self, instance: Instance) -> None:
        apply_word_indexers(instance)

    def _set_worker_info(self, info: WorkerInfo | None) -> None:
        super()._set_worker_info(info)
        self._base_reader._set_worker_info(info)


@DatasetReader.register("all_fragments")
class AllFragmentsReader(FragmentReader):
    """Algorithm 1's union: each text whole, and its fragment for every selector and budget.

    Registered as a `DatasetReader` with name "all_fragments".
    """

    def _cuts(self) -> Iterable[tuple[Scorer, Budget]]:
        yield self._scorers[0], Budget(1.0, sys.maxsize)
        for scorer in self._scorers:
            yield from ((scorer, budget) for budget in self._budgets if budget.fraction < 1)


@DatasetReader.register("sampled_fragments")
class SampledFragmentsReader(FragmentReader):
    """One fragment for each text, by a selector and a budget drawn anew at each reading.

    Registered as a `DatasetReader` with name "sampled_fragments".
    """

    def _cuts(self) -> Iterable[tuple[Scorer, Budget]]:
        yield random.choice(self._scorers), random.choice(self._budgets)
