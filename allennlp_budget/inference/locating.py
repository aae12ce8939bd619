"""What a MODEL path holds."""

from pathlib import Path

from allennlp_budget.errors import InputError

ARCHIVE = "model.tar.gz"


def is_export(path: Path) -> bool:
    """Either file will do, so that the loss of the other is reported by its name."""
    return any((path / name).is_file() for name in ("manifest.json", "network.onnx"))


def is_model(path: Path) -> bool:
    """By its name alone."""
    return (
        is_export(path) or (path / ARCHIVE).is_file() or (path.name == ARCHIVE and path.is_file())
    )


def archive_at(path: Path) -> Path:
    path = path / ARCHIVE if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: there is no such model; train one with `allennlp-budget train`")
    return path
