"""From rows of cells to records: the title, the header, and the rows that hold nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from allennlp_budget.data.delimited import Rows
from allennlp_budget.data.header import Header, NumberedCells, header_of
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.spills import Spill
from allennlp_budget.errors import InputError, shown


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """A column with no name of its own has its number, counted from 1."""
    header: Header | None
    spill: Spill | None = None

    @classmethod
    def of(
        cls,
        sample: NumberedCells,
        options: ReadOptions,
        separator: str | None = ",",
        unit: str = "line",
    ) -> "Grid":
        """`separator` joins a text that has spilt into unnamed columns. With None, none is."""
        rows = [(number, cells) for number, cells in sample if _filled(cells)]
        width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
        header = header_of(rows, options, unit)
        if header is None:
            return cls(_names([""] * width), None)
        names = _names(header.names + [""] * (width - len(header.names)))
        below = [cells for at, cells in rows if at > header.last]
        spill = None if separator is None else Spill.of(header.names, below, separator)
        if spill and set(options.mentioned).isdisjoint(names[spill.width :]):
            kept = replace(header, names=header.names[: spill.width])
            return cls(names[: spill.width], kept, spill)
        return cls(names, header)

    def records(self, rows: Rows, notes: Notes, name: str) -> Numbered:
        names, width = self.names, len(self.names)
        header = self.header.names if self.header else None
        first, start = (self.header.first, self.header.last) if self.header else (0, 0)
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
            elif number < first:
                notes.add("title rows left out", number)
            elif first < number <= start:
                notes.add("further header rows left out", number)
            elif number == first or [cell.strip() for cell in cells] == header:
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


def _names(header: list[str]) -> list[str]:
    return [
        f"{name} ({place})" if name and header.count(name) > 1 else name or str(place)
        for place, name in enumerate(header, start=1)
    ]
