"""An export's files, and the checksums in its manifest that vouch for them."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, located
from allennlp_budget.schema.export_format import EXPORT, MANIFEST, StoredFile
from allennlp_budget.schema.formats import checked_version, conforming
from allennlp_budget.schema.rows import Row

Files = dict[str, bytes]
Arrays = dict[str, NDArray[Any]]

_MISSING = "this part of the export is missing"
_ALTERED = "it was altered after the export; copy or export it again"


def listed(files: Files) -> dict[str, StoredFile]:
    return {name: StoredFile(len(data), _digest(data)) for name, data in files.items()}


def write_folder(folder: Path, manifest: Row, files: Files) -> None:
    folder.mkdir()
    manifest = msgspec.to_builtins(manifest)
    text = json.dumps(manifest | {"sha256": _own_digest(manifest)}, indent=1) + "\n"
    for name, data in (files | {MANIFEST: text.encode()}).items():
        (folder / name).write_bytes(data)


def read_folder(folder: Path) -> tuple[Row, Files]:
    """The checksums catch damage and edits. They are no signature."""
    manifest, files = read_manifest(folder), {}
    for name, entry in manifest["files"].items():
        path = folder / Path(name).name
        if not path.is_file():
            raise InputError(f"{path}: {_MISSING}")
        if (size := path.stat().st_size) != entry["bytes"]:
            raise InputError(
                f"{path}: it has {size:,} bytes where the manifest says {entry['bytes']:,}, so it "
                "was truncated or altered; copy or export it again"
            )
        files[name] = path.read_bytes()
        if _digest(files[name]) != entry["sha256"]:
            raise InputError(f"{path}: {_ALTERED}")
    return manifest, files


def read_manifest(folder: Path) -> Row:
    """As it is stored, in any version that we know."""
    with located(str(folder / MANIFEST)):
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
        except FileNotFoundError:
            raise InputError(_MISSING) from None
        except (ValueError, RecursionError):
            raise InputError("it is truncated or is not JSON; export it again") from None
        if not isinstance(manifest, dict) or manifest.get("format") != EXPORT:
            raise InputError("this is not the manifest of an allennlp-budget export")
        checked_version(manifest.get("format_version"), "export")
        if manifest.pop("sha256", None) != _own_digest(manifest):
            raise InputError(_ALTERED)
        conforming(manifest.get("files"), dict[str, StoredFile], "its list of files")
    return manifest


def file_of(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def arrays_in(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def _own_digest(manifest: Row) -> str:
    """Of its values, so that a change of line ends or indentation does no harm."""
    return _digest(json.dumps(manifest, sort_keys=True).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
