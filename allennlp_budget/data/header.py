"""Which lines of a table are its header. Where the evidence is weak, the user is asked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp_budget.data.column_names import is_exact_name, is_known_name, plain_name
from allennlp_budget.data.numbers import is_number
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, shown

Cells = list[str]
NumberedCells = Sequence[tuple[int, Cells]]

_MOST_TITLE_ROWS = 10
_RARE = 0.05  # Of a column's values. A cell that is like so few of them is unlike the column.
_QUALTRICS_ID = '{"ImportId":'
_SURVEY_MONKEY_TITLE = "Open-Ended Response"


@dataclass(frozen=True)
class Header:
    names: Cells
    first: int
    """The line that has the names."""
    last: int
    """A survey's export has further lines, such as its questions."""


def header_of(rows: NumberedCells, options: ReadOptions, unit: str = "line") -> Header | None:
    """Find it among a table's first rows that are not empty."""
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows]
    if options.header is not None:
        return _given(rows, options.header_lines, unit)
    place = _named_by_user(rows, options)
    if place is None:
        place = _above_import_ids(rows)
    if place is None:
        place = _by_content(rows, unit)
    if place is None:
        return None
    number, names = rows[place]
    return Header(names, number, rows[place + _further_rows(rows[place + 1 :])][0])


def _given(rows: NumberedCells, lines: range, unit: str) -> Header | None:
    if not lines:
        return None
    names = dict(rows).get(lines.start)
    if names is None:
        raise InputError(f"no header starts at {unit} {lines.start}, among its first rows")
    return Header(names, lines.start, lines[-1])


def _named_by_user(rows: NumberedCells, options: ReadOptions) -> int | None:
    """Give the first row that has most of the names that the user or the model has mentioned."""
    # A model's names count only near the top, since a text can be such a word.
    for given, reach in (options.columns, len(rows)), (options.mentioned, _MOST_TITLE_ROWS):
        wanted = {plain_name(name) for name in given if not name.isdecimal()} - {""}
        counts = [
            (len(wanted.intersection(plain_name(cell[:200]) for cell in cells)), _filled(cells) > 1)
            for _, cells in (rows[:reach] if wanted else ())
        ]
        if counts and max(counts)[0]:
            return counts.index(max(counts))
    return None


def _above_import_ids(rows: NumberedCells) -> int | None:
    return 0 if any(cells[0].startswith(_QUALTRICS_ID) for _, cells in rows[1:3]) else None


def _further_rows(below: NumberedCells) -> int:
    """Count the rows under the names that still belong to the header."""
    for place, (_, cells) in enumerate(below[:2], start=1):
        if cells[0].startswith(_QUALTRICS_ID) or _SURVEY_MONKEY_TITLE in cells:
            return place
    if len(below) < 5:
        return 0
    columns = zip(below[0][1], _columns(below[1:], len(below[0][1])), strict=True)
    return int(sum(_tops_numbers(cell, values) for cell, values in columns) > 1)


def _by_content(rows: NumberedCells, unit: str) -> int | None:
    for place, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        if sum(map(is_exact_name, cells)) > 1:
            return place
    usual = Counter(_filled(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1
    full = [place for place, (_, cells) in enumerate(rows) if _filled(cells) >= min(2, usual)]
    found = None
    for place in full[:_MOST_TITLE_ROWS]:
        number, cells = rows[place]
        is_header = _is_header(cells, rows[place + 1 :])
        if is_header is None and found is None:
            raise InputError(
                f"{unit} {number} may be the header or a row: {shown(cells)}; give --header "
                f"{number} or --header none"
            )
        # A title can look like a header too. The row under it must then have a name that we know.
        if not is_header or (found is not None and not any(map(is_known_name, cells))):
            break
        found = place
        if any(map(is_exact_name, cells)) or sum(map(is_known_name, cells)) > 1:
            break
    return found


def _is_header(cells: Cells, below: NumberedCells) -> bool | None:
    """Give None if it could be either."""
    below = [row for row in below if row[1] != cells]  # Joined files repeat their header.
    if [cell for cell in cells if cell] == list(map(str, range(max(2, _filled(cells))))):
        return True  # pandas numbers columns that have no names.
    columns = [each for each in zip(cells, _columns(below, len(cells)), strict=True) if each[0]]
    has_name = any(is_exact_name(cell) and cell.casefold() not in own for cell, own in columns)
    is_like_rows = any(is_number(cell) or cell[:300].casefold() in own for cell, own in columns)
    if has_name or any(_tops_numbers(*each) for each in columns):
        return None if is_like_rows else True
    if is_like_rows:
        return False
    if not below:
        return all(map(is_known_name, cells))
    texts = [each for each in columns if not _are_classes(each[1])]
    tops_classes = len(texts) < len(columns)  # And is none of those classes.
    if all(_is_title(*each) for each in texts):
        is_plain = tops_classes or any(map(is_known_name, cells))
        return True if is_plain or all(_is_far_shorter(*each) for each in texts) else None
    are_brief = len(cells) > 1 and all(len(cell.split()) <= 3 for cell in cells)
    return None if tops_classes or are_brief else False


def _columns(rows: NumberedCells, width: int) -> list[Cells]:
    """Give each column's values that are not empty, in lower case."""
    return [
        [cells[at][:300].casefold() for _, cells in rows if at < len(cells) and cells[at]]
        for at in range(width)
    ]


def _tops_numbers(cell: str, values: Cells) -> bool:
    """Say whether it is a word over numbers, dates or times."""
    is_numeric, *others = (any(map(str.isdigit, each[:2])) for each in (cell, *values))
    return bool(cell) and not is_numeric and len(others) > 1 and all(others)


def _are_classes(values: Cells) -> bool:
    """Say whether they repeat so much that a further row would hardly have a new one."""
    counts = Counter(values).values()
    singles = sum(count == 1 for count in counts)
    return 0 < len(counts) <= len(values) / 2 and singles <= max(1, _RARE * len(values))


def _is_title(cell: str, values: Cells) -> bool:
    """Say whether it is written as a name or a question is, and the texts under it are not."""
    if is_known_name(cell) or not values:
        return True
    if cell.endswith(("?", ":")):
        return sum(each.endswith(cell[-1]) for each in values) < len(values) / 2
    words = len(cell.split())
    as_short = sum(len(each.split()) <= words for each in values)
    if words == 1:
        return as_short < len(values) / 2
    return words <= 4 and as_short <= _RARE * len(values)


def _is_far_shorter(cell: str, values: Cells) -> bool:
    return len(values) > 3 and 2 * len(cell.split()) < min(len(each.split()) for each in values)


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))
