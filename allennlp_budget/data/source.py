"""A file or standard input, as text that can be looked at before it is read."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from allennlp_budget.data.lines import read_text, split_lines, text_of_stream

_HEAD_CHARACTERS = 2**19


class Source:
    """A path can be read many times. A stream can be read once, but its head many times."""

    def __init__(self, origin: Path | IO[bytes], name: str, encoding: str | None = None) -> None:
        self.name = name
        self.path = origin if isinstance(origin, Path) else None
        self._encoding = encoding
        self.guesses: set[str] = set()
        if isinstance(origin, Path):
            self._rest = read_text(origin, encoding, name, self.guesses)
        else:
            self._rest = text_of_stream(origin, encoding, name, self.guesses)
        self._head = ""
        self.is_short = True
        """Whether the head is all of it."""
        for piece in self._rest:
            self._head += piece
            if len(self._head) > _HEAD_CHARACTERS:
                self.is_short = False
                break

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix if self.path else ""

    def head(self) -> str:
        return self._head.lstrip("\ufeff")

    def head_lines(self, count: int = 400) -> list[str]:
        """The first lines, which are whole unless one line is longer than the head."""
        lines = list(islice(split_lines(iter([self._head]), self.name), count))
        is_cut = not self.is_short and len(lines) > 1 and not lines[-1].endswith("\n")
        return lines[:-1] if is_cut else lines

    def text(self) -> Iterator[str]:
        if self.path is None or self.is_short:
            return chain([self._head], self._rest)
        return read_text(self.path, self._encoding, self.name, self.guesses)

    def lines(self) -> Iterator[str]:
        return split_lines(self.text(), self.name)
