"""An xlsx file's sheet, as rows of cells."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from more_itertools import rlocate

from allennlp_budget.data.delimited import Rows
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.layout import SAMPLE_ROWS, Table
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, located, shown


def table(path: Path, sheet: str, options: ReadOptions, name: str) -> Table:
    title = _title(path, sheet, name)

    def rows(width: int) -> Rows:
        with _opened(path, name) as book:
            for number, cells in _rows(book[title]):
                yield number, cells + [""] * (width - len(cells))

    head = list(islice(rows(0), SAMPLE_ROWS))
    width = max((len(cells) for _, cells in head), default=1)
    with located(name):
        padded = [(number, cells + [""] * (width - len(cells))) for number, cells in head]
        grid = Grid.of(padded, options, unit="row")
    return Table(f"xlsx, sheet {title}", lambda n: grid.records(rows(width), n, name), "row")


def _title(path: Path, wanted: str, name: str) -> str:
    """The sheet that was asked for, or the only visible one that holds a table."""
    with _opened(path, name) as book:
        if wanted and wanted not in book.sheetnames:
            raise InputError(f"{name}: its sheets are {shown(book.sheetnames)}")
        if wanted:
            return wanted
        sizes = {
            sheet.title: [sum(map(bool, cells)) for _, cells in islice(_rows(sheet), 200)]
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }
    tables = [title for title, rows in sizes.items() if sum(size > 1 for size in rows) > 1]
    found = tables or [title for title, rows in sizes.items() if any(rows)]
    if len(found) > 1:
        raise InputError(
            f"{name}: the data could be in any of the sheets {shown(found)}; choose one, as in "
            f"'{name}!{found[0]}'"
        )
    if not found:
        raise InputError(f"{name}: the file holds no texts")
    return str(found[0])


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    from openpyxl import load_workbook  # It takes a third of a second to import.

    warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which we do not read.
    try:
        # Given a path, openpyxl would insist on its suffix.
        with path.open("rb") as file, closing(load_workbook(file, True, data_only=True)) as book:
            yield book
    except InputError:
        raise
    except Exception as error:  # Its zip and XML parsers each have their own kinds.
        raise InputError(f"{name}: could not read the workbook ({error})") from None


def _rows(sheet: Any) -> Rows:
    """Give the rows down to the last that has a value. Formatting can reach a million further."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs store a wrong size.
    last = 0
    for number, values in filter(itemgetter(1), enumerate(sheet.iter_rows(values_only=True), 1)):
        if values.count(None) < len(values):
            width = 1 + next(rlocate(values, lambda value: value is not None))
            cells = [unescape(_text(value)).replace("\r\n", "\n") for value in values[:width]]
            while cells and not cells[-1]:
                cells.pop()
            yield from ((empty, []) for empty in range(last + 1, number))
            yield number, cells
            last = number


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
