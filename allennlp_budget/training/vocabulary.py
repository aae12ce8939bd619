"""A run's vocabulary. Training knows its rare words, and the run's folder has only their hashes."""

import copy
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allennlp.common import Lazy
from allennlp.data import Instance, Vocabulary
from allennlp.data.fields import MetadataField

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.readers.header import (
    entries_in,
    is_stamped,
    replace_entries,
    unstamp,
)
from allennlp_budget.fitting.census import Census
from allennlp_budget.fitting.corpus import KnownWords
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression

_FOLDER = "vocabulary"
_WORDS = "tokens"


class LabelNames:
    """The labels or targets of the records that pass through it."""

    def __init__(self) -> None:
        self.namespace = Classification.namespace
        self._names: dict[str, None] = {}

    def noting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            label: Any = record.label
            if isinstance(label, str):
                label = [label]
            else:
                self.namespace = (Regression if isinstance(label, dict) else Multilabel).namespace
            self._names.update(dict.fromkeys([*label, *(record.probs or ())]))
            yield record

    @property
    def names(self) -> list[str]:
        """Targets keep the order of the data."""
        return list(self._names) if self.namespace == Regression.namespace else sorted(self._names)


class _WordCounts(MetadataField):  # type: ignore[type-arg]
    """Hands the census's counts to whatever kind of vocabulary the config names."""

    __slots__ = ()

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        counter[_WORDS].update(self.metadata)


def vocabulary_of(
    run: Path, settings: Lazy[Vocabulary], census: Census, labels: LabelNames
) -> Vocabulary:
    """Make the vocabulary, or open a resumed run's."""
    counts = census.counts()
    if (run / _FOLDER).exists():  # Under `distributed`, AllenNLP has made one already.
        vocab = Vocabulary.from_files(run / _FOLDER)
    else:
        vocab = settings.construct(instances=[Instance({_WORDS: _WordCounts(counts)})])
    words = entries_in(vocab, _WORDS) or [vocab._padding_token, vocab._oov_token]
    if is_stamped(vocab) or _is_the_users(run):  # Some weights may go by its rows.
        words = list(dict.fromkeys([*census.revealed(words), *census.with_public_words([])]))
        names = entries_in(vocab, labels.namespace)
        names = list(dict.fromkeys([*names, *labels.names])) if _extends(run) else names
    else:
        chosen = set(words)
        counted = census.with_public_words([word for word in counts if word in chosen])
        words = [vocab._padding_token, vocab._oov_token, *counted]
        names = []
    replace_entries(vocab, _WORDS, words)
    replace_entries(vocab, labels.namespace, names or labels.names)
    unstamp(vocab)
    return vocab


def known_words(vocab: Vocabulary, census: Census) -> KnownWords:
    """Give the vocabulary's words as the learners that need no torch take them."""
    reserved = vocab._padding_token, vocab._oov_token
    forms = ["" if word in reserved else word for word in entries_in(vocab, _WORDS)]
    return KnownWords(census, forms, vocab.get_token_index(vocab._oov_token, _WORDS))


def save_vocabulary(vocab: Vocabulary, census: Census, run: Path) -> None:
    """Write it with what the model has added to it, and with its rare words hidden."""
    stored = copy.deepcopy(vocab)
    replace_entries(stored, _WORDS, census.hidden(entries_in(vocab, _WORDS)))
    if not (run / _FOLDER).exists():
        with atomic_path(run / _FOLDER) as scratch:
            stored.save_to_files(str(scratch))
        return
    with TemporaryDirectory(dir=run) as temporary:
        stored.save_to_files(temporary)
        # The stamp says that the words are in their final order, so they go first.
        for file in sorted(Path(temporary).glob("*.txt"), key=lambda each: each.stem != _WORDS):
            file.replace(run / _FOLDER / file.name)


def _is_the_users(run: Path) -> bool:
    return "directory" in _given_settings(run)


def _extends(run: Path) -> bool:
    return _given_settings(run).get("type") == "extend"


def _given_settings(run: Path) -> dict[str, Any]:
    """Read the config's own `vocabulary`, since workers are given an altered one."""
    path = run / "config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    return config.get("vocabulary") or {}
