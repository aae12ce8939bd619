"""Label each text of DATA, in order, on standard output."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import UNSET

from allennlp_budget.collector import collector_relaxed
from allennlp_budget.commands.console import described, say, say_notes
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    options_of,
)
from allennlp_budget.commands.output_lines import ranked, write_csv, write_json
from allennlp_budget.commands.promise_arguments import add_promise_arguments, settings_in
from allennlp_budget.data.dataset import STANDARD_INPUT, Dataset, open_dataset
from allennlp_budget.errors import located
from allennlp_budget.schema.checks import checked_count, checked_fraction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

if TYPE_CHECKING:
    from allennlp_budget.inference.engine import Engine

_PLAIN_KEYS = frozenset(["text", "id", "label"])


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("data", metavar="DATA", nargs="?", default=STANDARD_INPUT, help=DATA_HELP)
    parser.add_argument(
        "--budget", type=_budget, metavar="B|auto", help="the share of words to read"
    )
    parser.add_argument("--vocab-size", type=int, metavar="N", help="know only the best N words")
    parser.add_argument("--max-words", type=int, metavar="N", help="read at most N words of a text")
    parser.add_argument("--selector", metavar="NAME", help="one of the model's selectors")
    add_promise_arguments(parser)
    parser.add_argument("--top-k", type=int, metavar="K", help="give only the K likeliest labels")
    parser.add_argument("--explain", action="store_true", help="give the words behind each answer")
    parser.add_argument("--threads", type=int, metavar="N", help="the default is all cores")
    parser.add_argument("--spans", action="store_true", help="give the offsets of what was read")
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.api import open_engine
    from allennlp_budget.inference.streaming import output_batches

    checked_fraction(1 if args.budget in (None, "auto") else args.budget, "--budget")
    checked_count(1 if args.threads is None else args.threads, "--threads")
    settings = settings_in(args)
    with (
        open_dataset(args.data, options_of(args), wants_label=False) as dataset,
        collector_relaxed(),
    ):
        engine = open_engine(args.model, args.threads)
        say(described(dataset))
        batches = output_batches(engine, _checked(dataset, engine, settings), settings, args.spans)
        if args.format == "csv":
            [example] = engine.output_lines([engine.blank()], settings, args.spans)
            example |= {"stage": None} if engine.is_for_auto else {}  # Any line may ask for "auto".
            if settings.top_k:
                batches, example = (list(map(ranked, each)) for each in batches), ranked(example)
            write_csv(batches, example, bool(dataset.layout.columns and dataset.layout.columns.id))
        else:
            write_json(batches, has_all_labels=not settings.top_k)
        say_notes(dataset)


def _budget(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _checked(dataset: Dataset, engine: "Engine", settings: Settings) -> Iterator[Record]:
    """Only here is a line's place still known."""
    takes_texts = not engine.task.pairs
    for number, line in dataset.rows():
        if takes_texts and "text" in line and line.keys() <= _PLAIN_KEYS:
            yield Record((line["text"],), None, line.get("id", UNSET))  # `rows` has checked it.
            continue
        with located(dataset.place(number)):
            record = engine.record_of(line, settings)
        yield record
