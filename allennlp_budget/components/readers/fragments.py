"""Readers of blank-out text: lines 4 and 5 of Algorithm 1 (Parvez et al.)."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput, WorkerInfo
from allennlp.data.fields import MetadataField, TensorField, TextField
from more_itertools import chunked
from torch import Tensor

from allennlp_budget.components.readers.fields import (
    EXTRAS,
    SINGLE,
    apply_word_indexers,
    label_field,
    label_in,
    probs_in,
    record_in,
    sides_in,
    words_in,
)
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.components.readers.units import units_of_record, units_of_words
from allennlp_budget.components.readers.word_tokenizer import WordTokenizer
from allennlp_budget.core.budget import DEFAULT_BUDGETS
from allennlp_budget.core.cut import Positions
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.fragmenter import Fragmenter, fragments_of
from allennlp_budget.core.lexicon import Lexicon, WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import offsets_of
from allennlp_budget.errors import shown
from allennlp_budget.schema.checks import checked_fractions
from allennlp_budget.schema.formats import WORD_RULES
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import PAIR, Row

# Texts are scored this many at a time, which a selector with a network needs.
_CHUNK = 1024

Teach = Callable[[Sequence[WordIds]], Tensor]


class FragmentReader(DatasetReader):
    """Wraps a reader of whole texts, and emits fragments of them.

    As built from a config it has no selectors, and emits the texts whole. Training calls
    `with_fragmenters` once it has learned them.

    # Parameters

    base_reader : `DatasetReader`, optional (default = "labelled_texts")
        Its instances need the fields `tokens` (or `premise` and `hypothesis`) and `label`. If
        it takes a tokenizer, that must be "budget_words".
    budgets : `list[float]`, optional (default = `[0.1, 0.2, ..., 1.0]`)
        The budgets to make fragments at. With "auto", training chooses them by the texts' length.
    selectors : `list[str]` or `dict[str, list[float]]`, optional
        Which of the model's selectors make them, each at `budgets` or at budgets of its own. The
        default is the model's `selector`.
    """

    def __init__(
        self,
        base_reader: Optional[DatasetReader] = None,
        budgets: Any = DEFAULT_BUDGETS,
        selectors: Any = None,
        **kwargs: Any,
    ) -> None:
        # The base reader shards, so that a text's fragments stay together.
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        self.base_reader = base_reader or LabelledTextsReader(
            serialization_dir=self.serialization_dir
        )
        tokenizer = getattr(self.base_reader, "_tokenizer", None)
        if tokenizer is not None and not isinstance(tokenizer, WordTokenizer):
            raise ConfigurationError(
                f"the base reader splits words with {type(tokenizer).__name__}, but predictions "
                'would not; give it "tokenizer": {"type": "budget_words"}'
            )
        self._selectors, self._is_auto = selectors, budgets == "auto"
        self.plan = _plan(selectors, DEFAULT_BUDGETS if self._is_auto else budgets)
        """Each selector's name and budget. None is the model's own selector."""
        self._lexicon: Lexicon | None = None
        self._fragmenters: Sequence[Fragmenter] = ()
        self._unit = "word"
        self._teacher: Teach | None = None

    def with_fragmenters(
        self,
        lexicon: Lexicon,
        fragmenters: Sequence[Fragmenter],
        unit: str = "word",
        teacher: Teach | None = None,
    ) -> "FragmentReader":
        """A copy of this reader that emits fragments, with one fragmenter for each item of `plan`.

        `teacher` gives a vector for a whole example, which its fragments carry in that field.
        """
        reader = copy.copy(self)
        reader._lexicon, reader._fragmenters, reader._unit = lexicon, fragmenters, unit
        reader._teacher = teacher
        return reader

    def with_auto_budgets(self, budgets: Sequence[float]) -> "FragmentReader":
        """Give a copy that has these budgets in place of "auto"."""
        reader = copy.copy(self)
        if self._is_auto:
            reader.plan = _plan(self._selectors, budgets)
        return reader

    def with_base(self, base_reader: DatasetReader) -> "FragmentReader":
        reader = copy.copy(self)
        reader.base_reader = base_reader
        return reader

    @property
    def instances_per_text(self) -> int:
        return 1

    def _cuts(self) -> Sequence[Fragmenter | None]:
        """The ways to cut the next text. None leaves it whole."""
        raise NotImplementedError

    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        wholes = (_checked(each, file_path) for each in self.base_reader.read(file_path))
        if self._lexicon is None:
            yield from wholes
            return
        for chunk in chunked(wholes, _CHUNK):
            yield from self._fragments(chunk, self._lexicon)

    def _fragments(self, wholes: list[Instance], lexicon: Lexicon) -> Iterator[Instance]:
        cuts = [self._cuts() for _ in wholes]
        requests, shared = [], []
        for whole, fragmenters in zip(wholes, cuts, strict=True):
            words, record = list(words_in(whole).values()), record_in(whole)
            if self._unit != "word" and record is not None:
                units = units_of_record(self._unit, record)
            else:
                units = [
                    None if self._unit == "word" else units_of_words(self._unit, s) for s in words
                ]
            word_ids = list(map(lexicon.look_up, words))
            shared.append({name: whole[name] for name in ("label", *EXTRAS) if name in whole})
            if self._teacher:
                shared[-1]["teacher"] = TensorField(self._teacher(word_ids))
            texts = list(zip(word_ids, units, strict=True))
            requests += [
                (fragmenter, *text) for fragmenter in fragmenters if fragmenter for text in texts
            ]
        fragments = iter(fragments_of(requests))
        for whole, fragmenters, common in zip(wholes, cuts, shared, strict=True):
            for fragmenter in fragmenters:
                fields = dict(common)
                sides = sides_in(whole)
                kept = [
                    next(fragments)[0] if fragmenter else np.arange(len(s)) for s in sides.values()
                ]
                for (name, side), own in zip(sides.items(), kept, strict=True):
                    fields[name] = TextField([side.tokens[i] for i in own.tolist()])
                if self._fragmenters[0].pieces is not None and (record := record_in(whole)):
                    fields["record"] = MetadataField(_written(record, kept))
                yield Instance(fields)

    def text_to_instance(self, *inputs: Any, **kwargs: Any) -> Instance:
        return self.base_reader.text_to_instance(*inputs, **kwargs)

    def apply_token_indexers(self, instance: Instance) -> None:
        apply_word_indexers(instance)

    def _set_worker_info(self, info: WorkerInfo | None) -> None:
        super()._set_worker_info(info)
        self.base_reader._set_worker_info(info)


@DatasetReader.register("all_fragments")
class AllFragmentsReader(FragmentReader):
    """Algorithm 1's union: each text whole, and its fragment for every selector and budget.

    Registered as a `DatasetReader` with name "all_fragments".
    """

    @property
    def instances_per_text(self) -> int:
        return len(self._cuts())

    @property
    def most_instances_per_text(self) -> int:
        """The same number, as far as it is known before the selectors are."""
        return 1 + sum(budget < 1 for _, budget in self.plan)

    def _cuts(self) -> Sequence[Fragmenter | None]:
        planned = zip(self.plan, self._fragmenters, strict=True)
        return [
            None,
            *(
                fragmenter
                for (_, fraction), fragmenter in planned
                if fraction < 1 or fragmenter.rule.threshold
            ),
        ]


@DatasetReader.register("sampled_fragments")
class SampledFragmentsReader(FragmentReader):
    """One fragment for each text, by a selector and a budget drawn anew at each reading.

    Registered as a `DatasetReader` with name "sampled_fragments".
    """

    def _cuts(self) -> Sequence[Fragmenter | None]:
        return [random.choice(self._fragmenters)]


def _written(record: Record, kept: Sequence[Positions]) -> Row:
    """A fragment as a transformer reads it."""
    offsets = offsets_of(record.texts)
    places = Packed.of([own + start for own, start in zip(kept, offsets.starts, strict=True)])
    return Record(tuple(fragment_texts(record.texts, offsets, places, WORD_RULES))).row()


def _plan(selectors: Any, budgets: Any) -> list[tuple[str | None, float]]:
    budgets = checked_fractions(budgets)
    if not selectors:
        return [(None, fraction) for fraction in budgets]
    if isinstance(selectors, list):
        return [(name, fraction) for name in selectors for fraction in budgets]
    if not hasattr(selectors, "items"):
        raise ConfigurationError(
            f"selectors must be a list of names, or name → budgets, not {shown(selectors)}"
        )
    return [(name, each) for name, own in selectors.items() for each in checked_fractions(own)]


def _checked(instance: Instance, file_path: DatasetReaderInput) -> Instance:
    """The base reader's instance with only our fields, and without its token indexers."""
    sides = sides_in(instance)
    if tuple(sides) not in (SINGLE, PAIR) or "label" not in instance:
        raise ConfigurationError(
            f'{file_path}: the base reader must give the fields "tokens" (or "premise" and '
            f'"hypothesis") and "label", but gave {sorted(instance)}'
        )
    record = {"record": instance["record"]} if "record" in instance else {}
    if probs_in(instance) is not None:
        record["probs"] = instance["probs"]
    if isinstance(instance.fields.get("weight"), TensorField):
        record["weight"] = instance["weight"]
    whole = {name: TextField(side.tokens) for name, side in sides.items()}
    return Instance({**whole, "label": label_field(label_in(instance)), **record})
