"""Label each text of DATA, in order, on standard output."""

import csv
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import described, say, say_notes
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    options_of,
)
from allennlp_budget.data.dataset import STANDARD_INPUT, Dataset, open_dataset
from allennlp_budget.errors import InputError
from allennlp_budget.schema.checks import checked_count, checked_fraction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings

if TYPE_CHECKING:
    from allennlp_budget.inference.engine import Engine

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("data", metavar="DATA", nargs="?", default=STANDARD_INPUT, help=DATA_HELP)
    parser.add_argument(
        "--budget", type=_budget, metavar="B|auto", help="the share of words to read"
    )
    parser.add_argument("--vocab-size", type=int, metavar="N", help="know only the best N words")
    parser.add_argument("--max-words", type=int, metavar="N", help="read at most N words of a text")
    parser.add_argument("--selector", metavar="NAME", help="one of the model's selectors")
    parser.add_argument("--threads", type=int, metavar="N", help="the default is all cores")
    parser.add_argument("--spans", action="store_true", help="give the offsets of what was read")
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.api import open_engine
    from allennlp_budget.inference.streaming import output_lines_for

    checked_fraction(1 if args.budget in (None, "auto") else args.budget, "--budget")
    checked_count(1 if args.threads is None else args.threads, "--threads")
    settings = Settings.among(vars(args))
    with open_dataset(args.data, options_of(args), wants_label=False) as dataset:
        engine = open_engine(args.model, args.threads)
        say(described(dataset))
        outputs = output_lines_for(
            engine, _checked(dataset, engine, settings), settings, args.spans
        )
        if args.format == "csv":
            has_ids = bool(dataset.layout.columns and dataset.layout.columns.id)
            _write_csv(outputs, has_ids, engine, args.spans)
        else:
            encode = json.JSONEncoder(ensure_ascii=False).encode
            sys.stdout.writelines(encode(each) + "\n" for each in outputs)
        say_notes(dataset)


def _budget(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _checked(dataset: Dataset, engine: "Engine", settings: Settings) -> Iterator[Record]:
    """Only here is a line's place still known."""
    for number, line in dataset.rows():
        try:
            yield engine.record_of(line, settings)
        except InputError as error:
            raise InputError(f"{dataset.place(number)}: {error}") from None


def _write_csv(outputs: Iterable[Row], has_ids: bool, engine: "Engine", spans: bool) -> None:
    # An empty text's answer names the columns, so that no rows still give a header.
    [blank] = engine.output_lines([engine.blank()], with_spans=spans)
    header = [*(["id"] if has_ids else []), *_flat(blank)]
    if engine.auto is not None:  # Any line may ask for "auto".
        header.append("stage")
    rows = map(_flat, outputs)
    first = list(islice(rows, 1))
    if not has_ids and first and "id" in first[0]:
        header.insert(0, "id")
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(key)) for key in header] for row in chain(first, rows))


def _flat(output: Row) -> Row:
    row: Row = {}
    for key, value in output.items():
        if isinstance(value, dict) and key != "id":
            row |= {f"{key}:{name}": each for name, each in value.items()}
        else:
            row[key] = value
    return row


def _cell(value: object) -> object:
    """A spreadsheet takes a leading apostrophe to mean text, and never a formula."""
    if isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
