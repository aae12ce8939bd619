"""What a MODEL path holds."""

from pathlib import Path

from allennlp_budget.errors import InputError

ARCHIVE = "model.tar.gz"
MODEL_FOLDER = "model"
"""Where in a run's folder `allennlp-budget train` leaves the model that needs no torch."""


def is_export(path: Path) -> bool:
    """Either file will do, so that the loss of the other is reported by its name."""
    return any((path / name).is_file() for name in ("manifest.json", "rankings.npz"))


def export_at(path: Path) -> Path | None:
    """Give the folder that needs no torch, if this is one or is the run that made one."""
    return next(filter(is_export, [path, path / MODEL_FOLDER]), None)


def has_archive(path: Path) -> bool:
    """Say by its name alone whether this is an archive, or the folder of one."""
    return (path / ARCHIVE).is_file() or (path.name == ARCHIVE and path.is_file())


def is_model(path: Path) -> bool:
    return export_at(path) is not None or has_archive(path)


def archive_at(path: Path) -> Path:
    path = path / ARCHIVE if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: there is no such model; train one with `allennlp-budget train`")
    return path
