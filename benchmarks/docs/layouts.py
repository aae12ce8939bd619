"""Three ways to set results out as one table."""

from collections.abc import Iterable, Mapping, Sequence

from benchmarks.harness.columns import COLUMNS, caption, cell, markdown
from benchmarks.harness.data import TITLES
from benchmarks.harness.result import RESULTS, Result

_Grid = dict[str, dict[str, dict[str, float]]]
"""A row's name → the title of a group of columns → its figures."""


def read(name: str, data: str) -> Result:
    return Result.read(RESULTS / f"{name}-{data}.json")


def measured(name: str, sets: Iterable[str]) -> list[Result]:
    """A set that has no result yet is left out of its table."""
    return [read(name, data) for data in sets if (RESULTS / f"{name}-{data}.json").exists()]


def beside(
    name: str,
    sets: Sequence[str],
    columns: Sequence[str],
    omit: Sequence[str] = (),
    only: Sequence[str] = (),
) -> str:
    """A group of columns for each data set."""
    results = measured(name, sets)
    grid: _Grid = {}
    for result in results:
        for row, figures in result.rows.items():
            if row not in omit and row in (only or result.rows):
                grid.setdefault(row, {})[result.title if sets[1:] else ""] = figures
    return _table("" if sets[1:] else TITLES[sets[0]], grid, columns, results)


def stacked(name: str, sets: Mapping[str, Sequence[str]], columns: Sequence[str]) -> str:
    """The named rows of each data set, or all of them, under the last set's."""
    results = [read(name, data) for data in sets]
    grid = {
        f"{result.title}: {row}": {"": result.rows[row]}
        for result, rows in zip(results, sets.values(), strict=True)
        for row in rows or result.rows
    }
    return _table("", grid, columns, results)


def crossed(name: str, sets: Sequence[str], columns: Sequence[str], start: str = "") -> str:
    """A row that is named "a; b" goes to row a and column b, if its name has that `start`."""
    results = measured(name, sets)
    grid: _Grid = {}
    for result in results:
        for row, figures in result.rows.items():
            if not row.startswith(start):
                continue
            first, second = row.split("; ")
            title = f"{result.title}: {first}" if sets[1:] else first
            grid.setdefault(title, {})[second.replace("budget", "Budget")] = figures
    return _table("", grid, columns, results)


def _table(corner: str, grid: _Grid, columns: Sequence[str], results: Sequence[Result]) -> str:
    if not results:
        return "*Not measured yet.*"
    if len(processors := {each.processor for each in results}) > 1:
        raise SystemExit(f"One table would mix {processors}: measure all its sets on one processor")
    groups = dict.fromkeys(group for row in grid.values() for group in row)
    rows = {
        name: [cell(key, row.get(group, {})) for group in groups for key in columns]
        for name, row in grid.items()
    }
    header = []
    for group in groups:
        first, *rest = (COLUMNS[key][0] for key in columns)
        header += [(f"{group}: {first}" if rest else group) if group else first, *rest]
    filled = [at for at in range(len(header)) if any(cells[at] for cells in rows.values())]
    lines = [
        [name, *(cells[at] for at in filled)] for name, cells in [(corner, header), *rows.items()]
    ]
    return f"{markdown(lines[0], lines[1:])}\n\n*{caption(*results)}.*"
