"""What a vocabulary says of its model: the format's version, the task and the word rules."""

import json
from pathlib import Path

import msgspec
from allennlp.data import Vocabulary

from allennlp_budget.errors import InputError
from allennlp_budget.schema.archive_format import HEADER_NAMESPACE, VERSION_NAMESPACE, ArchiveHeader
from allennlp_budget.schema.formats import FORMAT_VERSION, WORD_RULES, checked_version, conforming
from allennlp_budget.schema.labels import CLASSIFICATION
from allennlp_budget.schema.tasks import TASK_KINDS, Task
from allennlp_budget.schema.upgrades import upgraded_archive_header


def check_format(archive_folder: Path) -> int:
    """Give its version. This comes first, since a later format's model may have other keys."""
    path = archive_folder / "vocabulary" / f"{VERSION_NAMESPACE}.txt"
    if not path.is_file():
        raise InputError(f"the archive is incomplete: it has no vocabulary/{path.name}")
    return checked_version(path.read_text(encoding="utf-8").strip(), "archive")


def header_in(vocab: Vocabulary) -> ArchiveHeader:
    """An archive's own. For a new model the reader decides, by the namespace of its labels."""
    namespaces = vocab.get_namespaces()
    if not (versions := entries_in(vocab, VERSION_NAMESPACE)):
        found = [kind for kind, task in TASK_KINDS.items() if task.namespace in namespaces]
        return ArchiveHeader(found[-1] if found else CLASSIFICATION, WORD_RULES)
    stored = next(map(json.loads, entries_in(vocab, HEADER_NAMESPACE)), None)
    header = upgraded_archive_header(checked_version(versions[0], "archive"), stored, namespaces)
    return conforming(header, ArchiveHeader, f"the archive's {HEADER_NAMESPACE}.txt")


def task_in(vocab: Vocabulary, pairs: bool = False) -> Task:
    kind = TASK_KINDS[header_in(vocab).task]
    return kind(entries_in(vocab, kind.namespace), pairs)


def stamp(vocab: Vocabulary) -> None:
    header = msgspec.json.encode(header_in(vocab)).decode()
    replace_entries(vocab, VERSION_NAMESPACE, [str(FORMAT_VERSION)])
    replace_entries(vocab, HEADER_NAMESPACE, [header])


def is_stamped(vocab: Vocabulary) -> bool:
    """Say whether a model has been built on it."""
    return bool(entries_in(vocab, VERSION_NAMESPACE))


def unstamp(vocab: Vocabulary) -> None:
    """For a new training, whose vocabulary may have come from another model."""
    if is_stamped(vocab):
        replace_entries(vocab, VERSION_NAMESPACE, [])


def replace_entries(vocab: Vocabulary, namespace: str, entries: list[str]) -> None:
    vocab.get_token_to_index_vocabulary(namespace).clear()
    vocab.get_index_to_token_vocabulary(namespace).clear()
    vocab.add_tokens_to_namespace(entries, namespace)


def entries_in(vocab: Vocabulary, namespace: str) -> list[str]:
    if namespace not in vocab.get_namespaces():  # Asking for it would make it.
        return []
    rows = vocab.get_index_to_token_vocabulary(namespace)
    return [rows[row] for row in range(len(rows))]
