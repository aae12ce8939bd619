"""A run's model.tar.gz, without the paths and the user of the machine that made it."""

import io
import json
import re
import tarfile
from gzip import GzipFile
from os import PathLike
from pathlib import Path
from typing import Any

from allennlp.commands import train
from allennlp.models.archival import CONFIG_NAME, archive_model

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.fitted_data import FITTED
from allennlp_budget.inference.locating import ARCHIVE

_COMPRESSION = 1  # Weights hardly shrink, and the fitted arrays are packed already.
# Loading builds these sections, so a path in one stays unless only training opens it.
_LOADED_SECTIONS = "model", "dataset_reader", "validation_dataset_reader"
_TRAINING_KEYS = "model_name", "words", "pretrained_file", "weights_file_path"
_FOLDERS = re.compile(r"^(\(?)(?:file://)?(?:[~/]|\.\.[\\/]|[A-Za-z]:[\\/]|\\\\)(?:[^)!]*[\\/])?")


def archive_run(
    serialization_dir: str | PathLike[str],
    weights: str = "best.th",
    include_in_archive: list[str] | None = None,
) -> str:
    """Write what AllenNLP's `archive_model` would, whole or not at all."""
    run = Path(serialization_dir)
    config = json.loads((run / CONFIG_NAME).read_bytes())
    if config.get("type") != "data_aggregation":
        return archive_model(run, weights, include_in_archive=include_in_archive)
    settings = {
        key: _without_folders(value, is_needed=key in _LOADED_SECTIONS)
        for key, value in config.items()
    }
    data = json.dumps(settings, indent=4).encode()
    entry = tarfile.TarInfo(CONFIG_NAME)
    entry.size = len(data)
    patterns = "vocabulary", FITTED, "meta.json", *(include_in_archive or ())
    with (
        atomic_path(run / ARCHIVE) as scratch,
        scratch.open("wb") as file,
        GzipFile("", "wb", _COMPRESSION, file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        archive.addfile(entry, io.BytesIO(data))
        archive.add(run / weights, "weights.th", filter=_without_owner)
        for path in (each for pattern in patterns for each in run.glob(pattern)):
            archive.add(path, str(path.relative_to(run)), filter=_without_owner)
    return str(run / ARCHIVE)


def _without_folders(value: Any, is_needed: bool) -> Any:
    """Cut each path down to its file's name, unless loading may need it."""
    if isinstance(value, dict):
        return {
            key: _without_folders(each, is_needed and key not in _TRAINING_KEYS)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_without_folders(each, is_needed) for each in value]
    if isinstance(value, str) and not is_needed:
        return _FOLDERS.sub(r"\1", value.rstrip("/") or value)
    return value


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


# `allennlp train` archives after the last of our code has run, and offers no hook there.
train.archive_model = archive_run  # type: ignore[assignment]
