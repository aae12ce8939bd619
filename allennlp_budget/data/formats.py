"""Telling a file's format, by its content first and its name second."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from allennlp_budget.data import beer, folders, imdb, json_values, line_formats, sst
from allennlp_budget.data.column_names import is_known_name
from allennlp_budget.data.columns import choose_columns
from allennlp_budget.data.delimited import (
    ONE_COLUMN,
    SEPARATORS,
    Dialect,
    Rows,
    dialect_of,
    is_lone_header,
    is_punctuation,
)
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.layout import Layout
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.source import Source
from allennlp_budget.errors import InputError, located
from allennlp_budget.schema.rows import Row

_SAMPLE_ROWS = 400
_SAMPLE_CHARACTERS = 400


def folder_layout(folder: Path, options: ReadOptions, name: str) -> Layout:
    if (folder / "seq.in").exists():
        return Layout("seq.in and label", lambda _: folders.intents(folder))
    if imdb.is_part(folder):
        return Layout("IMDB", lambda _: imdb.read_reviews(folder), "file", is_published=True)
    folders.check_is_one_set(folder, name)
    return Layout(
        "a folder of texts",
        lambda notes: folders.text_files(folder, notes, options.encoding, name),
        "file",
    )


def workbook_layout(
    path: Path, sheet: str, options: ReadOptions, wants_label: bool, name: str
) -> Layout:
    from allennlp_budget.data import workbook  # openpyxl takes a third of a second to import.

    title = workbook.choose_sheet(path, sheet, name)
    head = list(islice(workbook.sheet_rows(path, title, name), _SAMPLE_ROWS))
    width = max((len(cells) for _, cells in head), default=1)

    def rows(_: Notes) -> Rows:
        for number, cells in workbook.sheet_rows(path, title, name):
            yield number, cells + [""] * (width - len(cells))

    grid = Grid.of([(n, cells + [""] * (width - len(cells))) for n, cells in head], options.columns)
    raw = Layout(
        f"xlsx, sheet {title}", lambda notes: grid.records(rows(notes), notes, name), "row"
    )
    return _with_columns(raw, lambda: raw.records(Notes("row")), options, wants_label, name)


def text_layout(source: Source, options: ReadOptions, wants_label: bool) -> Layout:
    layout = _text_layout(source, options, wants_label)
    is_guessed = "cp1252" in source.guesses
    return replace(layout, format=f"{layout.format}, in Windows-1252") if is_guessed else layout


def _text_layout(source: Source, options: ReadOptions, wants_label: bool) -> Layout:
    name, path, head = source.name, source.path, source.head_lines()
    lines = [line for line in head if line.strip()]
    if not lines:
        return Layout("plain lines", lambda _: line_formats.plain_lines(source.lines()))
    is_json = re.match(r'\s*(\{\s*["}]|\[\s*(\{|\[|\]\s*$|"))', source.head())
    if is_json or source.suffix in (".json", ".jsonl", ".ndjson"):
        return _json_layout(source, options, wants_label)
    if sum(bool(line_formats.FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2:
        return Layout("fastText", lambda notes: line_formats.fasttext_lines(source.lines(), notes))
    if path and re.match(r"\s*\(\d (\(\d |\S+\)$)", lines[0]):
        return Layout("SST trees", lambda notes: sst.read_trees(path, notes), is_published=True)
    if path and re.match(r"([\d.]+ ){4}[\d.]+\t", lines[0]):
        return Layout("beer reviews", lambda _: beer.read_beer(path))
    if line_formats.is_pair_table(lines[0]) and not options.columns:
        return Layout("pairs, with tabs", lambda _: line_formats.pair_table(source.lines(), name))
    dialect = dialect_of(head)
    # Where no label is needed, keeping a line whole can lose nothing.
    if not wants_label and not options.columns and is_punctuation(dialect, head):
        dialect = ONE_COLUMN
    has_header = source.suffix != ".txt" and is_lone_header(lines[0])
    if (
        source.suffix in (".csv", ".tsv")
        or options.columns
        or has_header
        or _is_table(dialect, head)
    ):
        return _table_layout(source, dialect, options, wants_label)
    return Layout("plain lines", lambda _: line_formats.plain_lines(source.lines()))


def _is_table(dialect: Dialect, head: list[str]) -> bool:
    """Lines of prose can each have a comma by chance. A table has a header, tabs, or labels."""
    rows = [cells for _, cells in dialect.rows(head, Notes()) if len(cells) == dialect.width]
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


def _json_layout(source: Source, options: ReadOptions, wants_label: bool) -> Layout:
    name, head = source.name, source.head_lines()
    if json_values.is_json_lines(head) or (
        source.suffix == ".jsonl" and len(head) > 1 and head[0].strip() not in "[{"
    ):
        raw = Layout("JSON Lines", lambda _: json_values.json_lines(source.lines(), name))
        first = json_values.json_lines(iter(head), name)
    else:
        raw = Layout("JSON", lambda _: json_values.json_document(source.text(), name), "item")
        first = json_values.json_document(iter([source.head()]), name)
    return _with_columns(raw, _sampler(source, raw, first), options, wants_label, name, True)


def _table_layout(
    source: Source, dialect: Dialect, options: ReadOptions, wants_label: bool
) -> Layout:
    name, head = source.name, list(dialect.rows(source.head_lines(), Notes()))
    grid = Grid.of(head, options.columns)
    kind = (
        f"separated by {SEPARATORS[dialect.separator]}" if dialect.separator in SEPARATORS else ""
    )
    title = ", ".join(filter(None, ["a table", kind, "" if grid.header else "without a header"]))
    raw = Layout(
        title, lambda notes: grid.records(dialect.rows(source.lines(), notes, name), notes, name)
    )
    first = grid.records(iter(head), Notes(), name)
    layout = _with_columns(raw, _sampler(source, raw, first), options, wants_label, name)
    has_classes = len(head) < 3 or len({cells[0] for _, cells in head}) < len(head)
    if re.match(r'"\d+","', source.head()) and has_classes and layout.columns:
        return _with_zhangs_escapes(layout, has_bare_backslashes=len(layout.columns.texts) == 2)
    return layout


def _with_zhangs_escapes(layout: Layout, has_bare_backslashes: bool) -> Layout:
    """Yelp writes a line break as \\n. AG News writes a bare backslash: "\\networks" is a word."""

    def records(notes: Notes) -> Numbered:
        for number, record in layout.records(notes):
            text = record["text"] if has_bare_backslashes else record["text"].replace("\\n", "\n")
            yield number, record | {"text": text.replace("\\", " ")}

    return replace(layout, records=records)


def _sampler(source: Source, raw: Layout, first: Numbered) -> Callable[[], Numbered]:
    """A file's rows; or of a stream, which can be read only once, those in its head."""
    if source.path or source.is_short:
        return lambda: raw.records(Notes(raw.unit))

    def whole_rows() -> Numbered:
        count = 0
        try:
            for count, row in enumerate(first, start=1):  # noqa: B007
                yield row
        except InputError:  # The head may end inside a row. A true fault will be met again.
            if not count:
                raise

    return whole_rows


def _with_columns(
    raw: Layout,
    rows: Callable[[], Numbered],
    options: ReadOptions,
    wants_label: bool,
    name: str,
    keep_others: bool = False,
) -> Layout:
    numbered = rows() if wants_label else islice(rows(), _SAMPLE_ROWS)
    sample = _spread(row for _, row in numbered)
    if not sample:
        return raw
    with located(name):
        return raw.through(choose_columns(sample, options, wants_label), name, keep_others)


def _spread(rows: Iterator[Row]) -> list[Row]:
    """Rows from all over the data, which is often sorted by label. Long cells are cut short."""
    sample: list[Row] = []
    step = 1
    for place, row in enumerate(rows):
        if place == _SAMPLE_ROWS and {"text", "label"} <= set(sample[0]):
            break  # These names settle it.
        if place % step == 0:
            sample.append(
                {k: v[:_SAMPLE_CHARACTERS] if isinstance(v, str) else v for k, v in row.items()}
            )
            if len(sample) > 2 * _SAMPLE_ROWS:
                sample, step = sample[::2], 2 * step
    return sample
