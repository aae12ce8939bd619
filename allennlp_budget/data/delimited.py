"""CSV and its kin, as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from more_itertools import peekable

from allennlp_budget.data.column_names import is_known_name, is_text_name
from allennlp_budget.data.notes import Notes
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, check_text_size

Rows = Iterator[tuple[int, list[str]]]

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    width: int | None = None

    def rows(self, lines: Iterable[str], notes: Notes, name: str = "") -> Rows:
        """A row whose quotes do not parse is read as one line, with those quotes as text."""
        csv.field_size_limit(2 * MAX_TEXT_CHARACTERS)
        numbered = peekable(enumerate(lines, start=1))
        for number, line in numbered:
            if number == 1 and _EXCEL_HINT.fullmatch(line):
                continue
            if self.quote not in line:
                yield number, line.rstrip("\n").split(self.separator)
                continue
            for escape in (None, "\\") if f"\\{self.quote}" in line else (None,):
                cells, used = self._parsed(line, numbered, escape, f"{name}, line {number}")
                if cells is not None:
                    if used:
                        notes.add("rows that span several lines", number)
                    break
                numbered.prepend(*used)
            else:
                notes.add("rows whose stray quotes were kept as text", number)
                cells = self._loosely_split(line.rstrip("\n"))
            yield number, cells

    def _parsed(
        self, line: str, rest: Iterator[tuple[int, str]], escape: str | None, place: str
    ) -> tuple[list[str] | None, list[tuple[int, str]]]:
        used: list[tuple[int, str]] = []

        def feed() -> Iterator[str]:
            yield line
            size = len(line)
            for each in rest:
                used.append(each)
                size += len(each[1])
                if size > MAX_TEXT_CHARACTERS and self._is_whole_row(line):
                    return  # Its quote was a stray one.
                check_text_size(size, place)
                yield each[1]

        options: dict[str, Any] = {"delimiter": self.separator, "quotechar": self.quote}
        is_padded = f"{self.separator} {self.quote}" in line
        reader = csv.reader(
            feed(), strict=True, escapechar=escape, skipinitialspace=is_padded, **options
        )
        try:
            cells = next(reader)
        except csv.Error:
            return None, used
        if self.width is not None and any(cells[self.width :]):
            return None, used
        # Two stray quotes must not swallow the rows between them. Most TSV files do not quote.
        lines = [each for each in (line, *(text for _, text in used)) if each.strip()]
        if len(lines) > (1 if self.separator == "\t" else 2) and all(
            map(self._is_whole_row, lines)
        ):
            return None, used
        return cells, used

    def _is_whole_row(self, line: str) -> bool:
        """Whether it has a row's separators. One with a space after it is more likely prose."""
        is_prose = self.separator != "\t" and f"{self.separator} " in line
        return not is_prose and 1 < line.count(self.separator) + 1 == self.width

    def _loosely_split(self, line: str) -> list[str]:
        """A quote closes a cell only if a separator follows it."""
        mark, quote = re.escape(self.separator), self.quote
        cell = rf"{mark}(?: *{quote}(.*?){quote} *(?={mark}|$)|([^{mark}]*))"
        found = re.findall(cell, self.separator + line)
        cells = [quoted.replace(2 * quote, quote) or bare for quoted, bare in found]
        plain = line.split(self.separator)
        is_surer = self.separator == "\t" or len(cells) != self.width
        return plain if len(plain) == self.width and is_surer else cells


ONE_COLUMN = Dialect("\x1f", width=1)  # With a separator that no text has.


def is_punctuation(dialect: Dialect, lines: Sequence[str]) -> bool:
    """Whether the separators are those of prose, as in "Well, it" and "1,000"."""
    mark = re.escape(dialect.separator)
    bare = re.compile(rf"{mark}(?! |(?<=\d,)\d{{3}}\b)|\"{mark}")
    is_named = any(
        sum(map(is_known_name, line.split(dialect.separator))) > 1 for line in lines[:10]
    )
    return dialect.separator in ",;" and not is_named and not any(map(bare.search, lines))


def is_lone_header(line: str) -> bool:
    return is_text_name(line.strip().strip('"')) and not set(line) & set(SEPARATORS)


def dialect_of(lines: Sequence[str]) -> Dialect:
    """The separator and quote under which the first lines look most like a table.

    `csv.Sniffer` goes by counts of characters, which the commas and quotes of prose defeat.
    """
    first = next((line for line in lines if line.strip()), "")
    # Under a header of one name, commas are the texts' own; unless a fuller header follows.
    least_fit = 1.0 if is_lone_header(first) else 0.6
    hint = _EXCEL_HINT.fullmatch(first)
    best, best_fit = ONE_COLUMN, (0.0, least_fit, 1)
    for separator in [hint[1]] if hint else SEPARATORS:
        wrapped = re.compile(rf"(?:^|{re.escape(separator)})'.*'(?:$|{re.escape(separator)})")
        is_single = sum(bool(wrapped.search(line)) for line in lines)
        for quote in "\"'" if is_single else '"':
            rows = [row for _, row in Dialect(separator, quote).rows(lines, Notes()) if any(row)]
            widths = Counter(len(row) for row in rows if len(row) > 1)
            if not widths:
                continue
            # The header knows the width best. Failing that, most rows do.
            header = max(rows[:10], key=lambda row: sum(map(is_known_name, row)))
            names = sum(map(is_known_name, header)) if len(header) > 1 else 0
            width = len(header) if names > 1 else widths.most_common(1)[0][0]
            start = next(place for place, row in enumerate(rows) if len(row) == width)
            table = rows[start:] if names and start < 10 else rows
            fit = (
                float(names > 1),
                widths[width] / len(table),
                int(is_single > len(lines) / 2 and quote == "'"),
            )
            if fit > best_fit:
                best, best_fit = Dialect(separator, quote, width), fit
    return best
