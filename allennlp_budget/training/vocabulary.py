"""A run's vocabulary. Training knows its rare words, and the run's folder has only their hashes."""

import copy
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp.common import Lazy
from allennlp.data import Instance, Vocabulary
from more_itertools import consume

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.readers.fields import record_in, words_in
from allennlp_budget.components.readers.header import (
    entries_in,
    is_stamped,
    replace_entries,
    unstamp,
)
from allennlp_budget.fitting.census import Census
from allennlp_budget.training import workers
from allennlp_budget.training.texts import Texts

_FOLDER, _WORDS = "vocabulary", "tokens"


def vocabulary_of(
    run: Path, texts: Texts, settings: Lazy[Vocabulary], public_words: Sequence[str]
) -> tuple[Vocabulary, Census]:
    """Make the vocabulary, or open a resumed run's. Either way the texts are read once."""
    census = Census(public_words)
    instances = _counted(chain(texts.all_instances(), texts.unlabelled_instances()), census)
    if (run / _FOLDER).exists():  # Under `distributed`, AllenNLP has made one already.
        vocab = Vocabulary.from_files(run / _FOLDER)
    else:
        vocab = settings.construct(instances=instances)
    consume(instances)
    reserved = [vocab._padding_token, vocab._oov_token]
    words = census.revealed(entries_in(vocab, _WORDS))
    if is_stamped(vocab) or _is_the_users(run):  # Some weights may go by its rows.
        words = list(dict.fromkeys([*words, *public_words]))
    else:
        words = [*reserved, *census.arranged(each for each in words if each not in reserved)]
    replace_entries(vocab, _WORDS, words)
    unstamp(vocab)
    return vocab, census


def save_vocabulary(vocab: Vocabulary, census: Census, run: Path) -> None:
    """Write it with what the model has added to it, and with its rare words hidden."""
    workers.wait_for_all()
    if workers.rank():
        return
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


def _counted(instances: Iterable[Instance], census: Census) -> Iterator[Instance]:
    for instance in instances:
        record = record_in(instance)
        census.add(words_in(instance).values(), record.texts if record else ())
        yield instance


def _is_the_users(run: Path) -> bool:
    """Say whether the config names a vocabulary's folder. Workers are given an altered config."""
    path = run / "config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    return "directory" in (config.get("vocabulary") or {})
