"""The text and the lines of a file or a stream, however it was saved."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import chain, islice, tee
from pathlib import Path

from allennlp_budget.data.decoding import Decoder
from allennlp_budget.data.unpacking import check_gzip_size, opened, reading
from allennlp_budget.schema.rows import check_text_size

_HEAD_CHARACTERS = 2**19
_HEAD_LINES = 400


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return Source(path, str(path), encoding).lines()


class Source:
    """A path can be read many times. So can a stream, which is held in memory until `release`."""

    def __init__(
        self, origin: Path | io.BufferedIOBase, name: str, encoding: str | None = None
    ) -> None:
        self.name = name
        self.path = origin if isinstance(origin, Path) else None
        self.decoder = Decoder(encoding, name)
        self._origin = origin
        self._stream = self._read()
        self._is_held = True
        if self.path:
            check_gzip_size(self.path, name)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, which are whole unless the very first is longer than the head."""
        text = ""
        for piece in self.pieces():
            if len(text := text + piece) > _HEAD_CHARACTERS:
                text = text[: text.rfind("\n") + 1] or text
                break
        return list(islice(_lines([text], self.name), _HEAD_LINES))

    def release(self) -> None:
        """The next reading of a stream is its last, and keeps nothing."""
        self._is_held = False

    def pieces(self) -> Iterator[str]:
        if self.path:
            return self._read()
        self._stream, copy = tee(self._stream) if self._is_held else (iter(()), self._stream)
        return copy

    def lines(self) -> Iterator[str]:
        return _lines(self.pieces(), self.name)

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
                yield from self.decoder.pieces(file)


def _lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    # Files that were joined with `cat` can have a byte-order mark on any line.
    blocks = (re.sub("(?m)^\ufeff+", "", b) if "\ufeff" in b else b for b in _blocks(pieces, name))
    return chain.from_iterable(map(io.StringIO, blocks))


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
