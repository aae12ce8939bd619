"""From rows of cells to records: the title, the header, and the rows that hold nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp_budget.data.column_names import is_exact_name, is_known_name
from allennlp_budget.data.delimited import Rows
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.numbers import is_number
from allennlp_budget.data.spills import Spill
from allennlp_budget.errors import InputError, shown

_MOST_TITLE_ROWS = 10


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """A column with no name of its own has its number, counted from 1."""
    header: list[str] | None
    header_number: int
    spill: Spill | None = None

    @classmethod
    def of(
        cls, sample: Sequence[tuple[int, list[str]]], given: Sequence[str], separator: str = ","
    ) -> "Grid":
        """`given` are the column names that the user has mentioned."""
        rows = [(number, cells) for number, cells in sample if _filled(cells)]
        width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
        usual = Counter(_filled(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
        found = None
        is_named = any(sum(map(is_exact_name, cells)) > 1 for _, cells in rows[:_MOST_TITLE_ROWS])
        full = [row for row in rows if _filled(row[1]) >= (2 if is_named else min(2, usual))]
        for place, (number, cells) in enumerate(full[:_MOST_TITLE_ROWS]):
            below = [row for _, row in full[place + 1 :]]
            names = sum(map(is_exact_name, cells))
            # A title can look like a header too, so the last such row is taken.
            follows = place == 0 or (found is not None and found[0] == full[place - 1][0])
            if names > 1 or (follows and _is_header(cells, below, given)):
                found = number, [cell.strip() for cell in cells]
                if names or _mentions(cells, given) or sum(map(is_known_name, cells)) > 1:
                    break
        if found is None:
            return cls(_names([""] * width), None, 0)
        number, header = found
        titles = _names(header + [""] * (width - len(header)))
        spill = Spill.of(header, [cells for at, cells in rows if at > number], separator)
        if spill and set(given).isdisjoint(titles[spill.width :]):
            return cls(titles[: spill.width], header[: spill.width], number, spill)
        return cls(titles, header, number)

    def records(self, rows: Rows, notes: Notes, name: str) -> Numbered:
        names, header, start, width = self.names, self.header, self.header_number, len(self.names)
        not_usual = {"", header[0] if header else ""}
        for number, cells in rows:
            if self.spill:
                cells, note = self.spill.mended(cells)
                if note and number > start:
                    notes.add(note, number)
            if len(cells) == width and number > start and cells[0].strip() not in not_usual:
                yield number, dict(zip(names, cells))  # noqa: B905  (A keyword slows it by a third.)
            elif not _filled(cells):
                if number > start and width == 1:
                    yield number, {names[0]: ""}  # An empty cell, whose answer keeps its place.
                elif number > start:
                    notes.add("empty rows left out", number)
            elif number < start:
                notes.add("title rows left out", number)
            elif [cell.strip() for cell in cells] == header:
                if number > start:
                    notes.add("repeats of the header left out", number)
            elif _filled(cells[width:]):
                raise InputError(
                    f"{name}, {notes.unit} {number}: {len(cells)} cells, but the table has {width} "
                    f"columns; put quotes around a text that holds the separator: {shown(cells)}"
                )
            else:
                yield number, dict(zip(names, cells + [""] * width, strict=False))


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _mentions(cells: list[str], given: Sequence[str]) -> bool:
    wanted = {name.strip().casefold() for name in given if not name.isdecimal()}
    return bool(wanted & {cell.strip().casefold() for cell in cells})


def _is_header(cells: list[str], below: list[list[str]], given: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in cells]
    if _mentions(cells, given):
        return True
    if [cell for cell in cells if cell] == list(map(str, range(max(2, _filled(cells))))):
        return True  # pandas numbers columns that have no names.
    if any(map(is_number, cells)):
        return False
    is_unlike = False
    for place, cell in enumerate(cells):
        values = [row[place].strip().casefold() for row in below if place < len(row)]
        values = list(filter(None, values))
        if cell.casefold() in values:
            return False
        if cell and values:
            is_few = len(set(values)) <= len(values) / 2
            is_coded = all(value[0].isdigit() for value in values) and not cell[0].isdigit()
            is_brief = len(values) > 3 and 2 * len(cell.split()) < min(
                len(v.split()) for v in values
            )
            is_unlike |= is_few or is_coded or (is_brief and len(cells) == 1)
    # A form's export has its questions for names.
    is_wordy = any(len(cell) > 40 or len(cell.split()) > 4 for cell in cells)
    if is_wordy:
        return is_unlike and (any(map(is_exact_name, cells)) or any(c.endswith("?") for c in cells))
    return is_unlike or any(map(is_known_name, cells))


def _names(header: list[str]) -> list[str]:
    return [
        f"{name} ({place})" if name and header.count(name) > 1 else name or str(place)
        for place, name in enumerate(header, start=1)
    ]
