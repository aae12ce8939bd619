"""File formats, as records with their line numbers. The records are not yet checked."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files import beer, imdb, sst
from allennlp_budget.files.lines import read_lines
from allennlp_budget.files.records import Numbered, located, parse_record

_SICK_COLUMNS = {
    "pair_ID": "id",
    "sentence_A": "premise",
    "sentence_B": "hypothesis",
    "entailment_judgment": "label",
}


def numbered_records(path: Path) -> Numbered:
    if (path / "seq.in").exists() or (path / "label").is_file():
        return _intents(path)
    if path.is_dir() or ("!" in str(path) and not path.exists()):
        return imdb.read_reviews(path)
    if path.name.lower().endswith((".csv", ".csv.gz")):
        return _zhang_csv(path)
    lines = ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return iter(())
    if re.match(r"\s*\(\d ", first[1]):
        return sst.read_trees(path)
    if re.match(r"([\d.]+ ){4}[\d.]+\t", first[1]):
        return beer.read_beer(path)
    columns = [name.strip() for name in first[1].split("\t")]
    if {"sentence_A", "sentence1"} & set(columns):
        return _pair_table(path, [_SICK_COLUMNS.get(name, name) for name in columns], lines)
    return _json_lines(path, chain([first], lines))


def _json_lines(path: Path, lines: Iterator[tuple[int, str]]) -> Numbered:
    for number, line in lines:
        with located(f"{path}, line {number}"):
            record = parse_record(line)
        yield number, record


def _pair_table(path: Path, columns: list[str], lines: Iterator[tuple[int, str]]) -> Numbered:
    """SICK's files, and the .txt form of SNLI and MNLI: tabs, a header, and no quoting."""
    for number, line in lines:
        cells = line.rstrip("\n").split("\t")
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {len(columns)}"
            )
        yield number, dict(zip(columns, cells, strict=False))


def _zhang_csv(path: Path) -> Numbered:
    """AG News, DBpedia and Yelp (Zhang et al., 2015): a class number, then the text's parts."""
    csv.field_size_limit(2**31 - 1)  # The default would refuse a text of 30,000 words.
    rows = csv.reader(read_lines(path), strict=True)
    try:
        for row in rows:
            if not "".join(row).strip():
                continue
            if len(row) < 2 or not row[0].strip().isdecimal():
                raise csv.Error(f"expected a class number, a comma and a text, not {shown(row)}")
            text = "\n".join(row[1:])
            # Yelp, with one part, writes a line break as \n. AG News, with two, writes a bare
            # backslash, so that its "\networks" is a whole word.
            text = (text if len(row) == 3 else text.replace("\\n", "\n")).replace("\\", " ")
            yield rows.line_num, {"text": text, "label": row[0]}
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}") from None


def _intents(folder: Path) -> Numbered:
    """Snips and ATIS (Goo et al., 2018): the texts in `seq.in`, and their labels in `label`."""
    lines = zip_longest(read_lines(folder / "seq.in"), read_lines(folder / "label"), fillvalue="")
    for number, (text, label) in enumerate(lines, start=1):
        if label.strip() and not text:
            raise InputError(f"{folder}, line {number}: `label` has more lines than `seq.in`")
        if text.strip() or label.strip():
            yield number, {"text": text.strip(), "label": label}
