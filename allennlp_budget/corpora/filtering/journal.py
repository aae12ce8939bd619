"""The output folder's record of its job and its finished shards, by which a run resumes."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from allennlp_budget.atomic import atomic_path, locked
from allennlp_budget.data.unpacking import is_hidden
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import Row

JOURNAL = ".filter-journal"
_LOCK = ".filter-lock"


class Counts(msgspec.Struct):
    """Where one shard's rows went."""

    kept: int = 0
    rejected: int = 0
    bad: int = 0
    first_fault: str | None = None


class _Entry(msgspec.Struct):
    shard: str
    version: str
    counts: Counts


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:24]


class Journal:
    """Its first line describes the job. Each further line is added as a shard is finished."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        self._entries: dict[str, _Entry] = {}
        for line in self._path.read_bytes().splitlines()[1:]:
            try:
                entry = msgspec.json.decode(line, type=_Entry)
                self._entries[entry.shard] = entry
            except msgspec.DecodeError:  # A kill cut it short, and so that shard is done again.
                continue

    def counts_of(self, shard: str, version: str) -> Counts | None:
        """Give None unless this version of the shard is finished."""
        entry = self._entries.get(shard)
        return entry.counts if entry is not None and entry.version == version else None

    def add(self, shard: str, version: str, counts: Counts) -> None:
        self._entries[shard] = _Entry(shard, version, counts)
        with self._path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(self._entries[shard]))


@contextmanager
def claimed(folder: Path, rejected: Path | None, job: Row) -> Iterator[Journal]:
    """Hold the folders for this job. Those with another job's files, or anyone's, are refused."""
    if not (folder / JOURNAL).exists():
        for each in filter(None, [folder, rejected]):
            if each.exists() and not all(is_hidden(file.name) for file in each.iterdir()):
                raise InputError(f"{each} is not empty; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, "filter"):
        if (folder / JOURNAL).exists():
            _check_is_same(folder, job)
        else:
            with atomic_path(folder / JOURNAL) as scratch:
                scratch.write_text(json.dumps(job), encoding="utf-8")
        yield Journal(folder)


def _check_is_same(folder: Path, job: Row) -> None:
    with (folder / JOURNAL).open("rb") as file:
        try:
            earlier = dict(json.loads(file.readline()))
        except (ValueError, TypeError):
            earlier = {}
    for key, value in json.loads(json.dumps(job)).items():
        if earlier.get(key) != value:
            raise InputError(
                f"{folder} holds a run with another {key}; name a new -o, or delete it"
            )
