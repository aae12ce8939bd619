"""An xlsx file's sheet, as rows of cells."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from allennlp_budget.data.delimited import Rows
from allennlp_budget.errors import InputError, shown


def choose_sheet(path: Path, wanted: str, name: str) -> str:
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


def sheet_rows(path: Path, title: str, name: str) -> Rows:
    with _opened(path, name) as book:
        yield from _rows(book[title])


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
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
    sheet.reset_dimensions()  # Some programs store a wrong size.
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = list(map(_text, values))
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _text(value: object) -> str:
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
