"""Texts whose bare commas spilled into further columns, which a spreadsheet then saved unnamed."""

from collections.abc import Sequence
from dataclasses import dataclass

from more_itertools import rlocate


@dataclass(frozen=True)
class Spill:
    width: int
    """Of the named columns."""
    text: int
    separator: str
    lasts: frozenset[str]
    """What the last named column has in the rows that do not spill."""

    @classmethod
    def of(cls, header: list[str], rows: Sequence[list[str]], separator: str) -> "Spill | None":
        width = 1 + next(rlocate(header), len(header))
        whole = [row for row in rows if len(row) >= width and not "".join(row[width:]).strip()]
        if width >= len(header) or 2 * len(whole) <= len(rows):
            return None
        text = max(range(width), key=lambda at: sum(len(row[at]) for row in whole))
        return cls(width, text, separator, frozenset(row[width - 1] for row in whole))

    def mended(self, cells: list[str]) -> tuple[list[str], str | None]:
        """And what to note of the row."""
        extra = 1 + next(rlocate(cells, str.strip), 0) - self.width
        if extra <= 0:
            return cells[: self.width], None
        # Columns after the text would have been pushed along. If not, these are someone's remarks.
        if self.text < self.width - 1 and cells[self.width + extra - 1] not in self.lasts:
            return cells[: self.width], "rows with cells in unnamed columns, which are not used"
        end = self.text + extra + 1
        own = [*cells[: self.text], self.separator.join(cells[self.text : end]), *cells[end:]]
        return own[: self.width], "rows whose text spills into unnamed columns, and was rejoined"
