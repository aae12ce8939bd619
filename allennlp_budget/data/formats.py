"""Telling a text file's format, by its content first and its name second."""

import re
from dataclasses import replace
from pathlib import Path

from allennlp_budget.data import beer, json_values, line_formats, sst
from allennlp_budget.data.delimited import (
    ONE_COLUMN,
    SEPARATORS,
    Dialect,
    dialect_of,
    is_lone_header,
    is_punctuation,
    is_table,
)
from allennlp_budget.data.grid import Grid
from allennlp_budget.data.labelling_tools import records_layout
from allennlp_budget.data.layout import Layout, Table
from allennlp_budget.data.lines import Source
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, shown


def text_layout(source: Source, options: ReadOptions, wants_label: bool, part: str = "") -> Layout:
    """`part` is a key of a JSON file that holds several sets."""
    layout = _layout(source, options, wants_label, part)
    layout = replace(layout, has_caught_up=None if source.path else source.has_caught_up)
    source.release()
    is_guessed = options.encoding is None and source.decoder.encoding == "cp1252"
    return replace(layout, format=f"{layout.format}, in Windows-1252") if is_guessed else layout


def _layout(source: Source, options: ReadOptions, wants_label: bool, part: str) -> Layout:
    name, path, head = source.name, source.path, source.head
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    plain = Layout(
        "plain lines", lambda _: line_formats.plain_lines(source.lines()), text_blocks=source.blocks
    )
    if not (lines := [line for line in head if line.strip()]):
        return plain
    is_json = re.match(r'\s*(\{\s*["}]|\[\s*(\{|\[|\]\s*$|"))', "".join(lines))
    if is_json or suffix in (".json", ".jsonl", ".ndjson"):
        table = replace(json_values.table(source, suffix, part), has_caught_up=source.has_caught_up)
        return records_layout(table, options, wants_label, name)
    if part:
        raise InputError(f"{name}: it holds nothing named {shown(part)}")
    if line_formats.is_fasttext(lines):
        read = (
            line_formats.fasttext_table
            if line_formats.has_tabs(lines)
            else line_formats.fasttext_lines
        )
        return Layout("fastText", lambda notes: read(source.lines(), notes))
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
    has_header = suffix != ".txt" and is_lone_header(lines[0])
    if suffix in (".csv", ".tsv") or options.columns or has_header or is_table(dialect, head):
        return _delimited(source, dialect, options, wants_label)
    return plain


def _delimited(source: Source, dialect: Dialect, options: ReadOptions, wants_label: bool) -> Layout:
    name, head = source.name, list(dialect.rows(source.head, Notes()))
    grid = Grid.of(head, options.mentioned, dialect.separator)
    title = "a table"
    if dialect.separator in SEPARATORS:
        title += f", separated by {SEPARATORS[dialect.separator]}"
    layout = Table(
        title if grid.header else f"{title}, without a header",
        lambda notes: grid.records(dialect.rows(source.lines(), notes, name), notes, name),
        has_caught_up=source.has_caught_up,
        names=grid.header or (),
    ).chosen(options, wants_label, name)
    has_classes = len(head) < 3 or len({cells[0] for _, cells in head}) < len(head)
    if re.match(r'"\d+","', source.head[0]) and has_classes and layout.columns:
        return _with_zhangs_escapes(layout, has_bare_backslashes=len(layout.columns.texts) == 2)
    return layout


def _with_zhangs_escapes(layout: Layout, has_bare_backslashes: bool) -> Layout:
    """Yelp writes a line break as \\n. AG News writes a bare backslash: "\\networks" is a word."""

    def records(notes: Notes) -> Numbered:
        for number, record in layout.records(notes):
            text = record["text"] if has_bare_backslashes else record["text"].replace("\\n", "\n")
            yield number, record | {"text": text.replace("\\", " ")}

    return replace(layout, records=records)
