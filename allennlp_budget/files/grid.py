"""From rows of cells to records: the title, the header, and the rows that hold nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.column_names import is_known_name
from allennlp_budget.files.delimited import Rows
from allennlp_budget.files.notes import Notes
from allennlp_budget.files.numbers import is_number
from allennlp_budget.files.records import Numbered

_MOST_TITLE_ROWS = 10


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """A column with no name of its own has its number, counted from 1."""
    header: list[str] | None
    header_number: int

    @classmethod
    def of(cls, sample: Sequence[tuple[int, list[str]]], given: Sequence[str]) -> "Grid":
        """`given` are the column names that the user has mentioned."""
        rows = [(number, cells) for number, cells in sample if _filled(cells)]
        width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
        usual = Counter(_filled(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
        for place, (number, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
            if _filled(cells) < min(2, usual):
                continue
            below = [row for _, row in rows[place + 1 :]]
            is_named = sum(map(is_known_name, cells)) > 1
            later = any(sum(map(is_known_name, row)) > 1 for row in below[:_MOST_TITLE_ROWS])
            if later and not is_named:
                continue
            if is_named or _is_header(cells, below, given):
                header = [cell.strip() for cell in cells]
                return cls(_names(header + [""] * (width - len(header))), header, number)
            break
        return cls(_names([""] * width), None, 0)

    def records(self, rows: Rows, notes: Notes, name: str) -> Numbered:
        width = len(self.names)
        for number, cells in rows:
            if not _filled(cells):
                if number > self.header_number:
                    notes.add("empty rows left out", number)
            elif number < self.header_number:
                notes.add("title rows left out", number)
            elif self.header and [cell.strip() for cell in cells] == self.header:
                if number > self.header_number:
                    notes.add("repeats of the header left out", number)
            elif _filled(cells[width:]):
                raise InputError(
                    f"{name}, {notes.unit} {number}: {len(cells)} cells, but the table has {width} "
                    f"columns; put quotes around a text that holds the separator: {shown(cells)}"
                )
            else:
                yield number, dict(zip(self.names, cells + [""] * width, strict=False))


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def _is_header(cells: list[str], below: list[list[str]], given: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in cells]
    wanted = {name.strip().casefold() for name in given if not name.isdecimal()}
    if wanted & {cell.casefold() for cell in cells}:
        return True
    if [cell for cell in cells if cell] == list(map(str, range(max(2, _filled(cells))))):
        return True  # pandas numbers columns that have no names.
    if any(is_number(cell) or len(cell) > 40 or len(cell.split()) > 4 for cell in cells):
        return False
    is_unlike = False
    for place, cell in enumerate(cells):
        values = [row[place].strip().casefold() for row in below if place < len(row)]
        if cell and cell.casefold() in values:
            return False
        is_few = len(set(values)) <= len(values) / 2
        is_unlike |= bool(cell and any(values)) and (is_few or all(map(is_number, values)))
    return is_unlike or any(map(is_known_name, cells))


def _names(header: list[str]) -> list[str]:
    return [
        f"{name} ({place})" if name and header.count(name) > 1 else name or str(place)
        for place, name in enumerate(header, start=1)
    ]
