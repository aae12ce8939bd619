"""The text and the lines of a file or a stream, however it was saved."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import chain, count, tee
from pathlib import Path
from select import select
from typing import NamedTuple

from allennlp_budget.data.compression import opened
from allennlp_budget.data.decoding import Decoder
from allennlp_budget.data.unpacking import reading
from allennlp_budget.schema.rows import check_text_size

_CHUNK_BYTES = 2**17
_SAMPLE_CHARACTERS = 2**19
_HEAD_LINES = 400


class Sample(NamedTuple):
    lines: list[str]
    """They are whole, unless the very first is longer than a sample."""
    is_cut: bool
    """Whether more may follow."""


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return Source(path, str(path), encoding).lines()


class Source:
    """A path can be read many times. So can a stream, which is held in memory until `release`."""

    def __init__(
        self,
        origin: Path | io.BufferedIOBase,
        name: str,
        encoding: str | None = None,
        errors: str = "strict",
    ) -> None:
        self.name = name
        self.path = origin if isinstance(origin, Path) else None
        self.decoder = Decoder(encoding, name, errors)
        self._origin = origin
        self._stream = self._read()
        self._is_held = True
        self._pieces_read = self._pieces_given = 0
        self._block, self._block_end = io.StringIO(), 0

    @cached_property
    def sample(self) -> Sample:
        """Its start. Of a stream that pauses, that is what has arrived."""
        text, is_cut = "", False
        for piece in self.pieces():
            text += piece
            if len(text) > _SAMPLE_CHARACTERS or ("\n" in text.lstrip() and self._is_idle(0.1)):
                text, is_cut = text[: text.rfind("\n") + 1] or text, True
                break
        return Sample(list(chain.from_iterable(map(_lines, _blocks([text], self.name)))), is_cut)

    @property
    def head(self) -> list[str]:
        return self.sample.lines[:_HEAD_LINES]

    def release(self) -> None:
        """The next reading of a stream is its last, and keeps nothing."""
        self._is_held = False

    def pieces(self) -> Iterator[str]:
        if self.path:
            return self._read()
        self._stream, copy = tee(self._stream) if self._is_held else (iter(()), self._stream)
        return map(self._given, copy, count(1))

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(self._opened, _blocks(self.pieces(), self.name)))

    def blocks(self) -> Iterator[list[str]]:
        """The same lines without their ends, as many at a time as have arrived."""
        for block in map(self._opened, _blocks(self.pieces(), self.name)):
            if text := block.read():
                yield text.removesuffix("\n").split("\n")

    def has_caught_up(self) -> bool:
        """Whether a stream's lines so far have all been given, and no more are on their way."""
        return 0 < self._block_end <= self._block.tell() and self._is_idle(0.002)

    def _is_idle(self, seconds: float) -> bool:
        if isinstance(self._origin, Path) or self._pieces_given < self._pieces_read:
            return False
        try:
            return not select([self._origin], [], [], seconds)[0]
        except io.UnsupportedOperation:  # It is in memory.
            return False
        except OSError:  # Windows can ask this only of a socket.
            return True

    def _given(self, piece: str, number: int) -> str:
        self._pieces_given, self._pieces_read = number, max(number, self._pieces_read)
        return piece

    def _opened(self, block: str) -> io.StringIO:
        self._block, self._block_end = _lines(block), max(1, len(block.rstrip()))
        return self._block

    def whole(self) -> str:
        """All of it, as one text."""
        text = ""
        for piece in self.pieces():
            check_text_size(len(text := text + piece), self.name)
        return text.lstrip("\ufeff")

    def _read(self) -> Iterator[str]:
        with reading(self.name):
            origin = self._origin
            with opened(origin) if isinstance(origin, Path) else nullcontext(origin) as file:
                read = file.read if self.path else file.read1  # A stream's line must not wait.
                yield from self.decoder.pieces(_chunks(read, file))


def _chunks(read: Callable[[int], bytes], file: io.BufferedIOBase) -> Iterator[bytes]:
    while chunk := read(_CHUNK_BYTES):
        is_whole = chunk.isascii() or chunk.endswith((b"\n", b"\0"))  # No accent is cut in two.
        yield chunk if is_whole else chunk + file.readline(_CHUNK_BYTES)


def _lines(block: str) -> io.StringIO:
    # Files that were joined with `cat` can have a byte-order mark on any line.
    return io.StringIO(re.sub("(?m)^\ufeff+", "", block) if "\ufeff" in block else block)


def _blocks(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Runs of whole lines, so that no Python code runs for each line."""
    started, number = "", 1
    for piece in pieces:
        rest_of_line, end, others = piece.partition("\n")
        started += rest_of_line
        check_text_size(len(started), f"{name}, line {number}")
        if end:
            block, _, started = f"{started}\n{others}".rpartition("\n")
            number += piece.count("\n")
            yield block + "\n"
    yield started.removesuffix("\x1a")  # DOS programs end a file with Ctrl-Z.
