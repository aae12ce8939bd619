"""Telling a text file's format, by its content first and its name second."""

import re
from collections.abc import Iterator
from dataclasses import replace

from allennlp_budget.data import beer, json_values, line_formats, sst
from allennlp_budget.data.compression import inner_suffix
from allennlp_budget.data.delimited import (
    ONE_COLUMN,
    SEPARATORS,
    Dialect,
    Rows,
    dialect_of,
    is_lone_header,
    is_punctuation,
    is_table,
)
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.layout import Layout, Table
from allennlp_budget.data.lines import Source
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import NONE, ReadOptions
from allennlp_budget.errors import InputError, located, shown

JSON_SUFFIXES = ".json", ".jsonl", ".ndjson"
TABLE_SUFFIXES = ".csv", ".tsv"
_NAME = r"[^\W\d][\w .-]{0,39}"


def text_layout(source: Source, options: ReadOptions, wants_label: bool, part: str = "") -> Layout:
    """Give a `Table` if it has columns. `part` is a key of a JSON file that holds several sets."""
    layout = _layout(source, options, wants_label, part)
    layout = replace(layout, has_caught_up=None if source.path else source.has_caught_up)
    encoding = source.decoder.encoding or "utf-8"
    is_usual = options.encoding is not None or encoding.startswith("utf")
    return layout if is_usual else replace(layout, format=f"{layout.format}, in {encoding}")


def is_json(source: Source) -> bool:
    start = "".join(line for line in source.head if line.strip())
    has_suffix = source.path is not None and inner_suffix(source.path) in JSON_SUFFIXES
    return has_suffix or bool(re.match(r'\s*(\{\s*["}]|\[\s*(\{|\[|\]\s*$|"))', start))


def _layout(source: Source, options: ReadOptions, wants_label: bool, part: str) -> Layout:
    name, path = source.name, source.path
    suffix = inner_suffix(path) if path else ""
    plain = Layout(
        "plain lines", lambda _: line_formats.plain_lines(source.lines()), text_blocks=source.blocks
    )
    if not (lines := [line for line in source.head if line.strip()]):
        return replace(plain, is_empty=True)
    if options.separator is None and is_json(source):
        return json_values.table(source, suffix, part)
    if part:
        raise InputError(f"{name}: it holds nothing named {shown(part)}")
    if not options.asks_for_table:
        if options.separator == NONE:
            return plain
        if (layout := _without_columns(source, lines)) is not None:
            return layout
    dialect = dialect_for(source, options, wants_label)
    has_header = suffix != ".txt" and is_lone_header(lines[0])
    is_asked = suffix in TABLE_SUFFIXES or options.asks_for_table
    if is_asked or has_header or is_table(dialect, source.sample):
        return _delimited(source, dialect, options)
    return plain


def _without_columns(source: Source, lines: list[str]) -> Layout | None:
    """Recognise a format that says itself where the text and the label are."""
    path = source.path
    if (separator := line_formats.fasttext_separator(lines)) is not None:
        return Layout(
            "fastText", lambda notes: line_formats.fasttext(source.lines(), separator, notes)
        )
    if path and re.match(r"\s*\(\d (\(\d |\S+\)$)", lines[0]):
        return Layout("SST trees", lambda notes: sst.read_trees(path, notes), is_published=True)
    if path and re.match(r"([\d.]+ ){4}[\d.]+\t", lines[0]):
        return Layout("beer reviews", lambda _: beer.read_beer(path))
    if line_formats.is_pair_table(lines[0]):
        return Layout(
            "pairs, with tabs", lambda _: line_formats.pair_table(source.lines(), source.name)
        )
    return None


def dialect_for(source: Source, options: ReadOptions, wants_label: bool) -> Dialect:
    """Find how a table's cells are separated and quoted."""
    if options.separator == NONE:
        return ONE_COLUMN
    dialect = dialect_of(source.sample, options.cell_separator)
    if options.separator is not None:
        return dialect
    first = next((line.strip() for line in source.head if line.strip()), "")
    is_named_table = source.path is not None and inner_suffix(source.path) in TABLE_SUFFIXES
    if (
        dialect is ONE_COLUMN
        and is_named_table
        and re.fullmatch(f"{_NAME}([,;|\t]{_NAME})+", first)
    ):
        raise InputError(
            f"{source.name}: line 1 has columns, but most rows do not fit them; give --separator, "
            "or --separator none if each line is one text"
        )
    # Where no label is needed, keeping a line whole can lose nothing.
    is_prose = not wants_label and not options.columns and is_punctuation(dialect, source.head)
    return ONE_COLUMN if is_prose else dialect


def grid_for(
    source: Source, dialect: Dialect, options: ReadOptions, mends_spills: bool = True
) -> Grid:
    with located(source.name):
        return Grid.of(
            dialect.sample_rows(source.sample), options, dialect.separator if mends_spills else None
        )


def _delimited(source: Source, dialect: Dialect, options: ReadOptions) -> Table:
    name = source.name
    title = "a table"
    if dialect.separator in SEPARATORS:
        title += f", separated by {SEPARATORS[dialect.separator]}"
    head = dialect.sample_rows(source.sample)
    has_classes = len(head) < 3 or len({cells[0] for _, cells in head}) < len(head)
    is_zhangs = bool(re.match(r'"\d+","', source.head[0])) and has_classes
    if is_zhangs and options.header is None:
        options = replace(options, header=NONE)
    grid = grid_for(source, dialect, options)

    def records(notes: Notes) -> Numbered:
        rows = dialect.rows(source.lines(), notes, name)
        return grid.records(_with_zhangs_escapes(rows) if is_zhangs else rows, notes, name)

    if grid.header is None:
        return Table(f"{title}, without a header", records)
    return Table(title, records, names=grid.header.names)


def _with_zhangs_escapes(rows: Rows) -> Iterator[tuple[int, list[str]]]:
    """Yelp writes a line break as \\n. AG News writes a bare backslash: "\\networks" is a word."""
    for number, cells in rows:
        if len(cells) != 3:
            cells = [cell.replace("\\n", "\n") for cell in cells]
        yield number, [cell.replace("\\", " ") for cell in cells]
