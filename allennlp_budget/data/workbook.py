"""An xlsx file's sheet, as rows of cells."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from allennlp_budget.data.delimited import Rows
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.layout import SAMPLE_ROWS, Table
from allennlp_budget.errors import InputError, shown


def table(path: Path, sheet: str, given: Sequence[str], name: str) -> Table:
    """`given` are the column names that the user has mentioned."""
    title = _title(path, sheet, name)

    def rows(width: int) -> Rows:
        with _opened(path, name) as book:
            for number, cells in _rows(book[title]):
                yield number, cells + [""] * (width - len(cells))

    head = list(islice(rows(0), SAMPLE_ROWS))
    width = max((len(cells) for _, cells in head), default=1)
    grid = Grid.of([(n, cells + [""] * (width - len(cells))) for n, cells in head], given)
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
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs store a wrong size.
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = [unescape(_text(value)).replace("\r\n", "\n") for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
