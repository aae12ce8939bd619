"""The lines of a text file, however it was saved."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from allennlp_budget.data.decoding import UndecodableError, decoded
from allennlp_budget.data.limits import check_unpacked_size
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import check_text_size

GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**16


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return split_lines(read_text(path, encoding, str(path)), str(path))


def decoded_lines(file: IO[bytes], name: str) -> Iterator[str]:
    return split_lines(text_of_stream(file, None, name), name)


def read_text(
    path: Path, encoding: str | None, name: str, guesses: set[str] | None = None
) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            yield from text_of_stream(file, encoding, name, guesses)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def text_of_stream(
    file: IO[bytes], encoding: str | None, name: str, guesses: set[str] | None = None
) -> Iterator[str]:
    """The text in pieces of any length, with every kind of line end as "\\n"."""
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    try:
        for piece in map(
            newlines.decode,
            decoded(_chunks(file, name), encoding, set() if guesses is None else guesses),
        ):
            line += piece.count("\n")
            yield piece
        yield newlines.decode("", final=True)
    except UndecodableError as error:
        line += len(newlines.decode("", final=True))
        raise InputError(f"{name}, line {line}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def split_lines(pieces: Iterator[str], name: str) -> Iterator[str]:
    # Files that were joined with `cat` can have a byte-order mark on any line.
    started: list[str] = []
    number, size = 1, 0
    for piece in pieces:
        *ended, rest = piece.split("\n")
        for line in ended:
            if started:
                line, started, size = "".join([*started, line]), [], 0
                check_text_size(len(line), f"{name}, line {number}")
            yield line.lstrip("\ufeff") + "\n"
            number += 1
        started.append(rest)
        size += len(rest)
        check_text_size(size, f"{name}, line {number}")
    # DOS programs end a file with Ctrl-Z.
    if last := "".join(started).lstrip("\ufeff").removesuffix("\x1a"):
        yield last


def _chunks(file: IO[bytes], name: str) -> Iterator[bytes]:
    assert isinstance(file, io.BufferedReader)
    if not file.peek().startswith(GZIP_MAGIC):
        yield from iter(lambda: file.read1(_CHUNK_BYTES), b"")
        return
    stream = gzip.GzipFile(fileobj=file)
    while chunk := stream.read(_CHUNK_BYTES):
        check_unpacked_size(stream.tell(), name)
        yield chunk
