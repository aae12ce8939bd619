"""Finding the data inside tar and zip files, and inside folders."""

import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from allennlp_budget.data.limits import check_unpacked_size
from allennlp_budget.data.lines import GZIP_MAGIC
from allennlp_budget.errors import InputError, shown

_SYSTEM_FILE = re.compile(r"\..*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


def split_place(place: str) -> tuple[Path, str]:
    """`ARCHIVE!INNER` names a file or folder inside an archive, or a workbook's sheet."""
    path = Path(place).expanduser()
    outer, mark, inner = str(path).rpartition("!")
    return (Path(outer), inner) if mark and not path.exists() else (path, "")


def is_hidden(name: str) -> bool:
    return bool(_SYSTEM_FILE.fullmatch(name))


def visible(folder: Path) -> list[Path]:
    try:
        return sorted(each for each in folder.iterdir() if not is_hidden(each.name))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None


def contents(folder: Path) -> list[Path]:
    return [each for each in visible(folder) if not _PAPERWORK.fullmatch(each.name)]


def is_workbook(path: Path) -> bool:
    if not _starts_with(path, b"PK") or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def unpacked(path: Path, inner: str, scratch: Path, name: str) -> Path:
    """The file or folder with the data: `path` itself, or what it holds, unpacked in `scratch`."""
    try:
        if path.is_file():
            _check_declared_size(path, name)
            if is_workbook(path):
                return path
            is_zip = _starts_with(path, b"PK\3\4") or _starts_with(path, b"PK\5\6")
            if is_zip or tarfile.is_tarfile(path):
                _unpack(_zipped(path) if is_zip else _tarred(path, name), inner, scratch)
                path = scratch
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError) as error:
        raise InputError(f"{name}: could not unpack it ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    if not (path / inner).exists():
        cause = f"it holds nothing named {shown(inner)}" if path.exists() else "No such file"
        raise InputError(f"{name}: {cause}")
    path /= inner
    # Zipping a folder or a file puts a level above it. One level of folders is the classes.
    while path.is_dir() and len(found := contents(path)) == 1:
        if found[0].is_dir() and _is_one_class(found[0]):
            break
        path = found[0]
    return path


def _is_one_class(folder: Path) -> bool:
    files = contents(folder)
    return len(files) > 1 and all(each.suffix.lower() == ".txt" for each in files)


def _starts_with(path: Path, magic: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _check_declared_size(path: Path, name: str) -> None:
    """Zip and gzip files state their size, so most that are too large are refused unread."""
    if _starts_with(path, b"PK\3\4"):
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(sum(each.file_size for each in archive.infolist()), name)
    elif _starts_with(path, GZIP_MAGIC) and (size := path.stat().st_size) > 4:
        with path.open("rb") as file:
            file.seek(-4, 2)
            stated = int.from_bytes(file.read(), "little")
        # Deflate cannot pack tighter than this. A file that was cut off ends in chance bytes.
        if stated < 1032 * size:
            check_unpacked_size(stated, name)


def _zipped(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                with archive.open(member) as file:
                    yield member.filename.replace("\\", "/"), file


def _tarred(path: Path, name: str) -> Iterator[tuple[str, IO[bytes]]]:
    size = 0
    with tarfile.open(path) as archive:
        for member in archive:
            size += member.size + tarfile.BLOCKSIZE
            check_unpacked_size(size, name)
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file


def _unpack(members: Iterator[tuple[str, IO[bytes]]], inner: str, scratch: Path) -> None:
    scratch.mkdir()
    for name, file in members:
        # Only plain files are written, and only under `scratch`.
        target = scratch.joinpath(*(p for p in PurePosixPath(name).parts if p.strip("./")))
        if target.is_relative_to(scratch / inner):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(file, copy)
