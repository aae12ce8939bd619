"""CSV and its kin, as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, tee
from operator import itemgetter
from typing import Any

from more_itertools import consume

from allennlp_budget.data.column_names import is_known_name, is_text_name
from allennlp_budget.data.lines import Sample
from allennlp_budget.data.notes import Notes
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, check_text_size

Rows = Iterator[tuple[int, list[str]]]

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLE_ROWS = 400
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    width: int | None = None

    def sample_rows(self, sample: Sample) -> list[tuple[int, list[str]]]:
        """Give the first rows, without one that the end of the sample has cut inside its quotes."""
        rows = self.spanning_rows(sample.lines, Notes(), is_cut=sample.is_cut)
        return [(number, cells) for number, _, cells in islice(rows, _SAMPLE_ROWS)]

    def rows(self, lines: Iterable[str], notes: Notes, name: str = "") -> Rows:
        return map(itemgetter(0, 2), self.spanning_rows(lines, notes, name))

    def spanning_rows(
        self, lines: Iterable[str], notes: Notes, name: str = "", is_cut: bool = False
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Give each row's first line, its last line, and its cells.

        A row whose quotes do not parse is read as one line, with those quotes as text.
        """
        csv.field_size_limit(2 * MAX_TEXT_CHARACTERS)
        separator, quote = self.separator, self.quote
        padded, escaped = f"{separator} {quote}", f"\\{quote}"
        [numbered] = tee(enumerate(lines, start=1), 1)  # So that a row can look ahead.
        for number, line in numbered:
            if number == 1 and _EXCEL_HINT.fullmatch(line):
                continue
            if quote not in line:
                yield number, number, line.rstrip("\n").split(separator)
                continue
            for escape in (None, "\\") if escaped in line else (None,):
                used = [line]
                fed = chain((line,), self._following(used, numbered, name, number))
                try:
                    cells = next(csv.reader(fed, _rules(separator, quote, escape, padded in line)))
                except csv.Error as error:
                    if is_cut and "end of data" in str(error) and not self._look_alike(used):
                        return
                    continue
                fits = self.width in (len(cells), None) or not any(cells[self.width :])
                if fits and (len(used) == 1 or not self._are_rows(used)):
                    break
            else:
                notes.add("rows whose stray quotes were kept as text", number)
                cells, used = self._loosely_split(line.rstrip("\n")), [line]
            if len(used) > 1:
                notes.add("rows that span several lines", number)
                consume(numbered, len(used) - 1)
            yield number, number + len(used) - 1, cells

    def _following(
        self, used: list[str], rest: Iterator[tuple[int, str]], name: str, number: int
    ) -> Iterator[str]:
        """The lines that an open quote asks for. They join `used`, and also stay in `rest`."""
        size = len(used[0])
        for _, line in tee(rest)[1]:
            if (size := size + len(line)) > MAX_TEXT_CHARACTERS and self._is_whole_row(used[0]):
                return  # Its quote was a stray one.
            check_text_size(size, f"{name}, line {number}")
            used.append(line)
            yield line

    def _are_rows(self, lines: list[str]) -> bool:
        """Two stray quotes must not swallow the rows between them. Most TSV files do not quote."""
        lines = [line for line in lines if line.strip()]
        fewest = 2 if self.separator == "\t" else 3
        return len(lines) >= fewest and all(map(self._is_whole_row, lines))

    def _look_alike(self, lines: list[str]) -> bool:
        """Say whether most of several lines have the same number of separators, and some."""
        [(count, times)] = Counter(line.count(self.separator) for line in lines).most_common(1)
        return count > 0 and times > max(2, len(lines) / 2)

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


@cache
def _rules(separator: str, quote: str, escape: str | None, is_padded: bool) -> Any:
    """Made once, since `csv` takes longer to check its settings than to read a row."""
    marks: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "escapechar": escape}
    return csv.reader((), strict=True, skipinitialspace=is_padded, **marks).dialect


def is_punctuation(dialect: Dialect, lines: Sequence[str]) -> bool:
    """Whether the separators are those of prose, as in "Well, it" and "1,000"."""
    mark = re.escape(dialect.separator)
    bare = re.compile(rf"{mark}(?! |(?<=\d,)\d{{3}}\b)|\"{mark}")
    is_named = any(
        sum(map(is_known_name, line.split(dialect.separator))) > 1 for line in lines[:10]
    )
    return dialect.separator in ",;" and not is_named and not any(map(bare.search, lines))


def is_table(dialect: Dialect, sample: Sample) -> bool:
    """Lines of prose can each have a comma by chance. A table has a header, tabs, or labels."""
    rows = [cells for _, cells in dialect.sample_rows(sample) if len(cells) == dialect.width]
    if dialect.width == 1 or not rows:
        return False
    if dialect.separator == "\t" or any(sum(map(is_known_name, row)) > 1 for row in rows[:10]):
        return True
    return any(
        len(set(column)) <= len(rows) / 2
        and not any(cell.startswith(" ") for cell in column)
        and max(len(cell.split()) for cell in column) <= 3
        for column in zip(*rows, strict=True)
    ) and not all(row[1].startswith(" ") for row in rows)


def is_lone_header(line: str) -> bool:
    return is_text_name(line.strip().strip('"')) and not set(line) & set(SEPARATORS)


def dialect_of(sample: Sample, given: str | None = None) -> Dialect:
    """The separator and quote under which the first lines look most like a table.

    `csv.Sniffer` goes by counts of characters, which the commas and quotes of prose defeat.
    """
    lines = sample.lines[:_SAMPLE_ROWS]
    first = next((line for line in lines if line.strip()), "")
    # Under a header of one name, commas are the texts' own; unless a fuller header follows.
    least_fit = 1.0 if is_lone_header(first) else 0.6
    hint = _EXCEL_HINT.fullmatch(first)
    given = given or (hint[1] if hint else None)
    best, best_fit = ONE_COLUMN, (0.0, 0.0 if given else least_fit, 1)
    for separator in [given] if given else SEPARATORS:
        wrapped = re.compile(rf"(?:^|{re.escape(separator)})'.*'(?:$|{re.escape(separator)})")
        is_single = sum(bool(wrapped.search(line)) for line in lines)
        for quote in "\"'" if is_single else '"':
            rows = [row for _, row in Dialect(separator, quote).sample_rows(sample) if any(row)]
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
