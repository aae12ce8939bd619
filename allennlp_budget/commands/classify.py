"""Label each text of DATA, in order, on standard output."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain, repeat
from typing import TYPE_CHECKING, TypeVar

from msgspec import UNSET

from allennlp_budget.collector import collector_relaxed
from allennlp_budget.commands.console import described, say, say_notes
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    check_places,
    options_of,
)
from allennlp_budget.commands.output_lines import ranked, write_csv, write_json
from allennlp_budget.commands.settings_arguments import (
    add_dial_arguments,
    add_promise_arguments,
    settings_in,
)
from allennlp_budget.data.dataset import Dataset, open_dataset
from allennlp_budget.data.opening import STANDARD_INPUT
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, located
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.schema.records import Record, id_of
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import LINE_SETTINGS, Settings

if TYPE_CHECKING:
    from allennlp_budget.inference.engine import Engine
    from allennlp_budget.inference.streaming import Answers

_PLAIN_KEYS = frozenset(["text", "id", "label"])

T = TypeVar("T")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("data", metavar="DATA", nargs="*", default=[STANDARD_INPUT], help=DATA_HELP)
    add_dial_arguments(parser)
    add_promise_arguments(parser)
    parser.add_argument("--top-k", type=int, metavar="K", help="give only the K likeliest labels")
    parser.add_argument(
        "--explain", action="store_true", help="add the words that spoke most for each answer"
    )
    parser.add_argument(
        "--ignore-settings",
        action="store_true",
        help="treat a JSON line's budget, vocab_size, max_words and selector as your own "
        "data, and not as settings",
    )
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="use this many threads (default: one for each core)",
    )
    parser.add_argument(
        "--spans", action="store_true", help="add the character offsets of the words that were read"
    )
    parser.add_argument(
        "--format",
        choices=["jsonl", "csv"],
        default="jsonl",
        help="write JSON Lines or CSV (default: jsonl)",
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.api import open_engine

    checked_count(1 if args.threads is None else args.threads, "--threads")
    settings = settings_in(args)
    check_places(args)
    engine = open_engine(args.model, args.threads)
    engine.cascade(settings)  # Bad ones are refused before any wait for input.
    options = options_of(args, None, engine.columns)
    with collector_relaxed(), closing(_datasets(args.data, options)) as datasets:
        first = next(datasets)
        batches = (
            batch
            for dataset in chain([first], datasets)
            for batch in _answers(dataset, engine, settings, args)
        )
        if args.format == "csv":
            _write_table(batches, first, engine, settings, args.spans)
        else:
            write_json(batches)


def _datasets(places: list[str], options: ReadOptions) -> Generator[Dataset, None, None]:
    """Open each in turn, and say how it was read."""
    for place in places:
        with open_dataset(place, options, wants_label=False, is_streamed=True) as dataset:
            say(described(dataset))
            yield dataset
            say_notes(dataset)


def _answers(
    dataset: Dataset, engine: "Engine", settings: Settings, args: Namespace
) -> Iterator["Answers"]:
    from allennlp_budget.inference.streaming import answered_batches, answered_blocks

    has_caught_up = dataset.layout.has_caught_up
    if dataset.layout.text_blocks is not None and not engine.task.pairs:
        for blocks in _bursts(dataset.text_blocks(), has_caught_up):
            yield from answered_blocks(engine, blocks, settings, args.spans)
        return
    records = _checked(dataset, engine, settings, args.ignore_settings)
    for burst in _bursts(records, has_caught_up):
        yield from answered_batches(engine, burst, settings, args.spans)


def _write_table(
    batches: Iterator["Answers"],
    dataset: Dataset,
    engine: "Engine",
    settings: Settings,
    with_spans: bool,
) -> None:
    from allennlp_budget.schema.prediction import output_line

    lines = (list(map(output_line, answers, ids or repeat(UNSET))) for answers, ids in batches)
    [example] = engine.output_lines([engine.blank()], settings, with_spans)
    example |= {"stage": None} if engine.is_for_auto else {}  # Any line may ask for "auto".
    if settings.top_k:
        lines = (list(map(ranked, each)) for each in lines)
        example = ranked(example)
    write_csv(lines, example, bool(dataset.layout.columns and dataset.layout.columns.id))


def _bursts(items: Iterator[T], has_caught_up: Callable[[], bool] | None) -> Iterator[Iterator[T]]:
    """One ends wherever a pipe pauses, so that no answer waits for the next line."""

    def burst(first: T, is_over: Callable[[], bool]) -> Iterator[T]:
        yield first
        while not is_over() and (item := next(items, None)) is not None:
            yield item

    if has_caught_up is None:
        return iter([items])
    return (burst(each, has_caught_up) for each in items)


def _checked(
    dataset: Dataset, engine: "Engine", settings: Settings, ignores_settings: bool
) -> Iterator[Record]:
    """Only here is a line's place still known."""
    takes_texts = not engine.task.pairs
    for number, line in dataset.rows():
        if takes_texts and "text" in line and line.keys() <= _PLAIN_KEYS:
            yield Record((line["text"],), None, id_of(line))  # `rows` has checked it.
            continue
        with located(dataset.place(number)):
            record = _record_of(line, engine, settings, ignores_settings)
        yield record


def _record_of(line: Row, engine: "Engine", settings: Settings, ignores_settings: bool) -> Record:
    if ignores_settings:
        line = {key: value for key, value in line.items() if key not in LINE_SETTINGS}
        return engine.record_of(line, settings)
    try:
        return engine.record_of(line, settings)
    except InputError as error:
        _record_of(line, engine, settings, True)  # Any other fault is raised as it is.
        raise InputError(f"{error}; if that field is your own, add --ignore-settings") from None
