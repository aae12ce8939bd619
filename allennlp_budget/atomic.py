"""Writing that a crash cannot leave half done."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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
