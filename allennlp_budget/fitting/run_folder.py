"""The folder of one `allennlp-budget train`: its data, its settings, and its lock."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from allennlp_budget.atomic import atomic_path, locked
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.seen import SETTINGS, TRAIN, VALID
from allennlp_budget.fitting.overrides import Config
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.locating import ARCHIVE, MODEL_FOLDER
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row

UNLABELLED = "unlabelled.jsonl"
METRICS = "metrics.json"
LOG = "train.log"
UNFINISHED = "run"
"""AllenNLP's own folder, for as long as a network trains."""
_OURS = ARCHIVE, MODEL_FOLDER, UNFINISHED, TRAIN, VALID, UNLABELLED, METRICS, LOG


@contextmanager
def claimed(folder: Path, parts: Parts, config: Config) -> Iterator[None]:
    """Hold a folder for this run, and write its data there. Another run's folder is refused."""
    files = {TRAIN: _json_lines(parts.train), VALID: _json_lines(parts.valid)}
    if parts.unlabelled:
        files[UNLABELLED] = _json_lines(parts.unlabelled)
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    settings = json.dumps({"data": digests, "config": config}, indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    _check_is_ours(folder, settings)
    with locked(folder / ".lock", "training"):
        files = {SETTINGS: settings.encode(), **files}
        for name in list(files):
            with atomic_path(folder / name) as scratch:
                scratch.write_bytes(files.pop(name))
        yield


def release(folder: Path) -> None:
    """Free the folder of a run that learned nothing worth keeping, for other data or settings."""
    (folder / SETTINGS).write_text("", encoding="utf-8")


def metrics_in(folder: Path) -> Row:
    """Give AllenNLP's figures for a finished run with a network."""
    path = folder / METRICS
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _json_lines(records: Sequence[Record]) -> bytes:
    return "".join(json.dumps(record.row()) + "\n" for record in records).encode()


def _check_is_ours(folder: Path, settings: str) -> None:
    if not (folder / SETTINGS).exists():
        if taken := [name for name in _OURS if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} exists, and is not from this run; name a new -o")
    elif not _is_same((folder / SETTINGS).read_text(encoding="utf-8") or settings, settings):
        raise InputError(
            f"{folder} holds a run with other data or settings; name a new -o, or delete it"
        )


def _is_same(found: str, wanted: str) -> bool:
    """Compare two texts as JSON, whatever the order of their keys."""
    try:
        return bool(json.loads(found) == json.loads(wanted))
    except ValueError:
        return False
