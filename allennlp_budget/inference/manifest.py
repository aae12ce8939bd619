"""An export's files, and the manifest that vouches for them."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from allennlp_budget.errors import InputError, shown

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_FORMAT = "allennlp-budget export"


def write_files(folder: Path, settings: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    listed = {name: {"bytes": len(data), "sha256": _digest(data)} for name, data in files.items()}
    manifest = {"format": _FORMAT, "format_version": FORMAT_VERSION, **settings, "files": listed}
    text = json.dumps(manifest | {"sha256": _own_digest(manifest)}, indent=1)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_files(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The checksums catch damage and edits. They are no signature."""
    manifest, files = _read_manifest(folder / MANIFEST), {}
    for name, listed in manifest["files"].items():
        path = folder / Path(name).name
        if not path.is_file():
            raise InputError(f"{path}: this part of the export is missing")
        if (size := path.stat().st_size) != listed["bytes"]:
            raise InputError(
                f"{path}: it has {size:,} bytes where the manifest says {listed['bytes']:,}, so it "
                "was truncated or altered; copy or export it again"
            )
        files[name] = path.read_bytes()
        if _digest(files[name]) != listed["sha256"]:
            raise InputError(f"{path}: it was altered after the export; copy or export it again")
    return manifest, files


def file_names(folder: Path) -> list[str]:
    """Only the manifest is read."""
    return [MANIFEST, *_read_manifest(folder / MANIFEST)["files"]]


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path}: this part of the export is missing") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: it is truncated or is not JSON; export it again") from None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise InputError(f"{path}: this is not the manifest of an allennlp-budget export")
    version = manifest.get("format_version")
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the export has format version {shown(version)}, but this allennlp-budget "
            f"reads up to version {FORMAT_VERSION}; upgrade allennlp-budget"
        )
    if manifest.pop("sha256", None) != _own_digest(manifest):
        raise InputError(f"{path}: it was altered after the export; copy or export it again")
    return manifest


def _own_digest(manifest: Mapping[str, Any]) -> str:
    """Of its values, so that a change of line ends or indentation does no harm."""
    return _digest(json.dumps(manifest, sort_keys=True).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
