"""Labelled texts in JSON Lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import Record, label_of, located, parse_record, text_of

_GZIP_MAGIC = b"\x1f\x8b"


def read_labelled(path: Path) -> Iterator[Record]:
    """Stream the records of `path`, each with a checked `text` and `label`."""
    is_empty = True
    for number, line in enumerate(_lines(path), start=1):
        if not line.lstrip("\ufeff").strip():
            continue
        with located(f"{path}, line {number}"):
            _check_decoded(line)
            record = parse_record(line)
            text, label = text_of(record), label_of(record)
            if label is None:
                raise InputError(f'expected a "label", but got {shown(record)}')
        is_empty = False
        yield record | {"text": text, "label": label}
    if is_empty:
        raise InputError(f"{path}: the file holds no texts")


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            is_utf16 = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            # Bad bytes are let through here, so that the error can name their line.
            yield from io.TextIOWrapper(
                stream, "utf-16" if is_utf16 else "utf-8", errors="surrogateescape"
            )
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _check_decoded(line: str) -> None:
    try:
        line.encode()
    except UnicodeEncodeError as error:
        byte = ord(line[error.start]) & 0xFF
        raise InputError(f"byte 0x{byte:02x} is not UTF-8; save the file as UTF-8") from None
