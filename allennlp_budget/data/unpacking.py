"""Finding the data inside tar and zip files, and inside folders."""

import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from allennlp_budget.data.compression import DAMAGE, compression_in, compression_of, opened
from allennlp_budget.errors import InputError, shown

MAX_UNPACKED_BYTES = 2 * 2**30
"""Past this, a file is far more likely a mistake than data."""

_ZIP, _PARQUET = (b"PK\3\4", b"PK\5\6"), b"PAR1"
_DAMAGE = *DAMAGE, tarfile.TarError, zipfile.BadZipFile, RuntimeError
_SYSTEM_FILE = re.compile(r"\..*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


def split_place(place: str) -> tuple[Path, str]:
    """`ARCHIVE!INNER` names a file or folder inside an archive, or a workbook's sheet."""
    path = Path(place).expanduser()
    outer, mark, inner = str(path).rpartition("!")
    return (Path(outer), inner) if mark and not path.exists() else (path, "")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the errors of the system and of the unpackers into one line."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: could not unpack it ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def check_unpacked_size(path: Path, name: str) -> None:
    """Refuse a compressed file that is too large to hold. It is unpacked, and nothing is kept."""
    with reading(name), opened(path) as file:
        size = 0
        while compression_of(path) and (chunk := file.read(2**24)):
            check_size(size := size + len(chunk), name)


def is_packed(head: bytes) -> bool:
    """Say whether these are the first bytes of a format that cannot be read from a pipe."""
    is_archive = head.startswith((*_ZIP, _PARQUET + b"\x15")) or head[257:262] == b"ustar"
    return is_archive or compression_in(head) is not None


def is_hidden(name: str) -> bool:
    return bool(_SYSTEM_FILE.fullmatch(name))


def contents(folder: Path, paperwork: bool = False) -> list[Path]:
    """Without the system's files and, unless `paperwork` is set, without READMEs and licences."""
    with reading(str(folder)):
        found = sorted(each for each in folder.iterdir() if not is_hidden(each.name))
    return [each for each in found if paperwork or not _PAPERWORK.fullmatch(each.name)]


def is_parquet(path: Path) -> bool:
    return path.suffix == ".parquet" or _starts_with(path, _PARQUET + b"\x15")


def is_workbook(path: Path) -> bool:
    return (
        _starts_with(path, _ZIP)
        and zipfile.is_zipfile(path)
        and zipfile.Path(path, "xl/workbook.xml").exists()
    )


def unpacked(path: Path, inner: str, scratch: Path, name: str) -> Path:
    """The file or folder with the data: `path` itself, or what it holds, unpacked in `scratch`."""
    with reading(name):
        if not path.is_dir() and (_starts_with(path, _ZIP) or _is_tar(path)):
            members = _zipped(path, name) if _starts_with(path, _ZIP) else tarred(path, name)
            if is_workbook(path):
                next(members)  # Which checks its size.
                return path
            _unpack(members, inner, scratch)
            path = scratch
    if path.is_file():
        return path
    if not (path := path / inner).exists():
        raise InputError(f"{name}: it holds nothing named {shown(inner)}")
    # Zipping a folder or a file puts a level above it. One level of folders is the classes.
    while path.is_dir() and len(found := contents(path)) == 1:
        files = contents(found[0]) if found[0].is_dir() else []
        if len(files) > 1 and all(each.suffix.lower() == ".txt" for each in files):
            break
        path = found[0]
    return path


def _is_tar(path: Path) -> bool:
    with opened(path) as file:
        return file.read(262)[257:] == b"ustar"


def _starts_with(path: Path, magic: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(magic)


def _zipped(path: Path, name: str) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        check_size(sum(each.file_size for each in archive.infolist()), name)
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                yield member.filename.replace("\\", "/"), archive.open(member)


def tarred(path: Path, name: str) -> Iterator[tuple[str, IO[bytes]]]:
    size = 0
    with opened(path) as packed, tarfile.open(fileobj=packed, mode="r:") as archive:
        for member in archive:
            check_size(size := size + member.size + tarfile.BLOCKSIZE, name)
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file
        while rest := packed.read(2**24):  # The checksum comes after the tar's own end.
            check_size(size := size + len(rest), name)


def check_whole(archive: tarfile.TarFile) -> None:
    """A tar's own end comes before its compression's checksum, which is thus never read."""
    archive.fileobj.seek(MAX_UNPACKED_BYTES + archive.fileobj.tell())  # It stops at the end.


def _unpack(members: Iterator[tuple[str, IO[bytes]]], inner: str, scratch: Path) -> None:
    scratch.mkdir()
    for name, file in members:
        # Only plain files are written, and only under `scratch`.
        target = scratch.joinpath(*(p for p in PurePosixPath(name).parts if p.strip("./")))
        if target.is_relative_to(scratch / inner):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(file, copy)


def check_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB; "
            "unpack it yourself, or split it into shards"
        )
