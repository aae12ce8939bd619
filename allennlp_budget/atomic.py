"""Writing that neither a crash nor a second process can leave half done."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from allennlp_budget.errors import InputError


@contextmanager
def locked(lock_file: Path, job: str) -> Iterator[None]:
    """Hold the file's folder for a `job`, such as "training". A second one is refused at once."""
    from filelock import FileLock, Timeout  # Most commands lock nothing, and it is slow to load.

    try:
        with FileLock(lock_file, timeout=0):
            yield
    except Timeout:
        raise InputError(f"{lock_file.parent}: another {job} is running there") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, and move it to `path` on success."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        _remove(scratch)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and (error.filename is None or scratch.name in str(error.filename)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            _remove(scratch)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
