"""A run's folder, and AllenNLP's training in it."""

import hashlib
import json
import logging
import re
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from allennlp_budget.atomic import atomic_path
from allennlp_budget.errors import InputError, is_out_of_memory, shown
from allennlp_budget.evaluation.seen import SETTINGS, TRAIN, VALID
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.locating import ARCHIVE
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks import Task
from allennlp_budget.fitting.recipe import Config

_UNLABELLED = "unlabelled.jsonl"
_METRICS = "metrics.json"
_TRAINERS = "selector_trainer", "warm_start_trainer", "trainer"


def check_trainable(task: Task, records: Sequence[Record], name: str) -> None:
    if len({repr(record.label) for record in records}) < 2:
        raise InputError(
            f"{name}: every text has the label {shown(records[0].label)}, and training needs "
            "at least two different ones"
        )
    if task.has_classes and len(task.names) > max(50, 0.9 * len(records)):
        raise InputError(
            f"{name}: {len(records):,} texts have {len(task.names):,} different labels, which is "
            "too many to learn; check --label-column and --task"
        )


def train_in(folder: Path, parts: Parts, config: Config, progress: IO[str] | None = None) -> Path:
    """Train, or go on with the same run where it stopped, and give the archive's path."""
    files = {TRAIN: _json_lines(parts.train), VALID: _json_lines(parts.valid)}
    files |= {_UNLABELLED: _json_lines(parts.unlabelled)} if parts.unlabelled else {}
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    stamp = json.dumps({"data": digests, "config": config}, indent=1)
    folder = folder.expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    _check_is_ours(folder, stamp)
    try:
        with FileLock(folder / ".lock", timeout=0):
            if not (folder / ARCHIVE).exists():
                for name, data in {SETTINGS: stamp.encode(), **files}.items():
                    with atomic_path(folder / name) as scratch:
                        scratch.write_bytes(data)
                _train(folder, json.loads(stamp)["config"], parts, progress)
    except Timeout:
        raise InputError(f"{folder}: another training is running there") from None
    return folder / ARCHIVE


def chooses_epoch(config: Config, parts: Parts) -> bool:
    return config["trainer"].get("num_epochs") != 0 and parts.train[0].label is not None


def metrics_in(folder: Path) -> Row:
    """A finished run's."""
    path = folder / _METRICS
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _json_lines(records: Sequence[Record]) -> bytes:
    return "".join(json.dumps(each.row()) + "\n" for each in records).encode()


def _check_is_ours(folder: Path, stamp: str) -> None:
    if not (folder / SETTINGS).exists():
        ours = ARCHIVE, "run", TRAIN, VALID, _UNLABELLED, _METRICS, "train.log"
        if taken := [name for name in ours if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} exists, and is not from this run; name a new -o")
    elif not _is_same((folder / SETTINGS).read_text(encoding="utf-8") or stamp, stamp):
        raise InputError(
            f"{folder} holds a run with other data or settings; name a new -o, or delete it"
        )


def _is_same(found: str, stamp: str) -> bool:
    """Whatever the order of their keys."""
    try:
        return bool(json.loads(found) == json.loads(stamp))
    except ValueError:
        return False


def _train(folder: Path, config: Config, parts: Parts, progress: IO[str] | None) -> None:
    import_quietly("components", "training")
    from allennlp.commands.train import train_model
    from allennlp.common import Params

    from allennlp_budget.training.progress import progress_bar

    config["train_data_path"] = str(folder / TRAIN)
    validates = parts.valid and not parts.is_cross_validated
    config["validation_data_path"] = str(folder / VALID) if validates else None
    if parts.unlabelled:
        config["unlabelled_data_path"] = str(folder / _UNLABELLED)
    sections = config, config.get("student_training") or {}
    for trainer in filter(None, (each.get(key) for each in sections for key in _TRAINERS)):
        trainer["callbacks"] = [*trainer.get("callbacks", []), {"type": "budget_progress"}]
    run, log = folder / "run", folder / "train.log"
    resumes = (run / "config.json").exists()
    if resumes:  # The folder may have moved, and AllenNLP insists on an equal config.
        with atomic_path(run / "config.json") as scratch:
            scratch.write_text(json.dumps(config), encoding="utf-8")
    try:
        with progress_bar(config, run, progress), _logging_to(log):
            train_model(Params(config), run, resumes, not resumes, file_friendly_logging=True)
    except Exception as error:
        labelled = [each for each in run.glob("model_labelled/*") if each.stat().st_size]
        if not (labelled or any(run.rglob("model_state_*")) or any(run.rglob("*.npz"))):
            # Nothing worth keeping was learned, so the folder is free for other settings.
            shutil.rmtree(run, ignore_errors=True)
            (folder / SETTINGS).write_text("", encoding="utf-8")
        if isinstance(error, OSError) and error.errno:
            error.filename = error.filename or str(folder)
        if isinstance(error, InputError | OSError) or is_out_of_memory(error):
            raise
        if re.search("unexpected pos|file write failed", str(error)):  # Torch hides the cause.
            raise InputError(
                f"{folder}: a checkpoint could not be written; the disk is full, or limits a "
                "file's size. Make room, and run the same command again"
            ) from error
        cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
        raise InputError(f"training failed: {cause} (see {log})") from error
    (run / _METRICS).replace(folder / _METRICS)
    (run / ARCHIVE).replace(folder / ARCHIVE)
    shutil.rmtree(run)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """AllenNLP takes over the root logger and the exception hook. They are given back."""
    root = logging.getLogger()
    handlers, level, hook = root.handlers[:], root.level, sys.excepthook
    root.handlers.clear()
    with (
        path.open("a", encoding="utf-8", errors="backslashreplace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
        warnings.catch_warnings(),
    ):
        try:
            yield
        except Exception:
            logging.getLogger(__name__).exception("Training failed")
            raise
        finally:
            for each in root, logging.getLogger("tqdm"):
                for handler in each.handlers[:]:
                    each.removeHandler(handler)
                    handler.close()
            root.handlers, sys.excepthook = handlers, hook
            root.setLevel(level)
