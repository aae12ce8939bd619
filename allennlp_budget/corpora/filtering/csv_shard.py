"""A shard that is a table of text, such as CSV."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import zip_longest
from typing import TextIO

from allennlp_budget.corpora.filtering.text_shard import Parsed, TextShard, stray_byte_in
from allennlp_budget.data.delimited import ONE_COLUMN, Dialect
from allennlp_budget.data.formats import dialect_for, grid_for
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.lines import Source
from allennlp_budget.data.notes import Notes
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, check_text_size


class CsvShard(TextShard):
    @cached_property
    def encoding(self) -> str:
        source = Source(self.path, self.path.name, self.options.encoding)
        with suppress(InputError):  # Reading its rows will meet the same fault, and place it.
            for _ in source.pieces():
                if source.decoder.encoding is not None:
                    break
        return source.decoder.encoding or "utf-8"

    @cached_property
    def _layout(self) -> tuple[Dialect, Grid]:
        source = Source(self.path, str(self.path), self.encoding, errors="replace")
        dialect = dialect_for(source, self.options, wants_label=False)
        # Cells in unnamed columns stay where they are, so no spilt text is joined again.
        return dialect, grid_for(source, dialect, self.options, mends_spills=False)

    def check(self) -> None:
        self._layout  # noqa: B018

    def _raw_rows(self, file: TextIO) -> Iterator[tuple[int, str, list[str]]]:
        """Give each row's line number, its own characters, and its cells."""
        held: deque[str] = deque()

        def lines() -> Iterator[str]:
            for line in iter(partial(file.readline, MAX_TEXT_CHARACTERS + 1), ""):
                check_text_size(len(line), "a line")
                held.append(line)
                yield line.lstrip("\ufeff").rstrip("\r\n") + "\n"

        taken = 0
        for number, last, cells in self._layout[0].spanning_rows(lines(), Notes()):
            characters = "".join([held.popleft() for _ in range(last - taken)])
            taken = last
            yield number, characters, cells

    def _parsed(self, file: TextIO) -> Iterator[Parsed]:
        grid = self._layout[1]
        header = grid.header
        for number, characters, cells in self._raw_rows(file):
            if header and (number <= header.last or list(map(str.strip, cells)) == header.names):
                continue
            if not characters.strip("\x1a\r\n"):
                continue
            fault = stray_byte_in(characters, self.encoding)
            if len(cells) > len(grid.names):
                fault = InputError(f"it has {len(cells)} cells, and the table {len(grid.names)}")
            missing = max(0, len(grid.names) - len(cells))
            if not fault and (missing or self._layout[0] is ONE_COLUMN):
                characters = self._as_row(cells + [""] * missing) + _end_of(characters)
            yield number, characters, fault or dict(zip_longest(grid.names, cells, fillvalue=""))

    def _preamble(self) -> str:
        """Give the title and the header, with the score's name."""
        header = self._layout[1].header
        if header is None:
            return ""
        lines = []
        with self._opened() as (file, _):
            for number, characters, _cells in self._raw_rows(file):
                if number >= header.first:
                    name = self._as_row([self.score_field]) if number == header.first else ""
                    characters = self._with_scores(iter([characters]), [name])
                lines.append(characters)
                if number >= header.last:
                    break
        return "".join(lines)

    def _with_scores(self, rows: Iterator[str], scores: list[str]) -> str:
        mark, ends = self._separator, "\r\n"
        pairs = zip(rows, scores, strict=False)
        return "".join([f"{row.rstrip(ends)}{mark}{score}{_end_of(row)}" for row, score in pairs])

    @cached_property
    def _separator(self) -> str:
        """A table of one column has none yet, and its texts must now be quoted against it."""
        dialect = self._layout[0]
        if dialect is not ONE_COLUMN:
            return dialect.separator
        return "\t" if ".tsv" in self.path.suffixes else ","

    def _as_row(self, cells: list[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self._separator, quotechar=self._layout[0].quote).writerow(cells)
        return line.getvalue().removesuffix("\r\n")


def _end_of(row: str) -> str:
    return "\r\n" if row.endswith("\r\n") else "\r" if row.endswith("\r") else "\n"
