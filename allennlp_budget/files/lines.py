"""The lines of a text file, however it was saved."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from allennlp_budget.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"


def read_lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            yield from decoded_lines(file, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def decoded_lines(file: IO[bytes], name: str) -> Iterator[str]:
    for number, line in enumerate(_decoded(file, name), start=1):
        try:
            line.encode()
        except UnicodeEncodeError as error:
            byte = ord(line[error.start]) & 0xFF
            raise InputError(
                f"{name}, line {number}: byte 0x{byte:02x} is not UTF-8; save the file as UTF-8"
            ) from None
        # Files that were joined with `cat` can have a byte-order mark on any line.
        yield line.lstrip("\ufeff")


def _decoded(file: IO[bytes], name: str) -> Iterator[str]:
    assert isinstance(file, io.BufferedReader)
    try:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
        is_utf16 = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Bad bytes are let through here, so that the error can name their line.
        yield from io.TextIOWrapper(
            stream, "utf-16" if is_utf16 else "utf-8", errors="surrogateescape"
        )
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
