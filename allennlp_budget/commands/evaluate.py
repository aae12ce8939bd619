"""Measure a model on labelled DATA: how often it is right, and where it goes wrong."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, NamedTuple

from allennlp_budget.commands.console import described, say, say_notes
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    check_places,
    for_task,
    options_of,
)
from allennlp_budget.commands.evaluation_text import evaluation_text
from allennlp_budget.commands.settings_arguments import add_promise_arguments, settings_in
from allennlp_budget.data.dataset import Dataset, open_dataset
from allennlp_budget.errors import InputError, located
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row, json_text
from allennlp_budget.schema.settings import AUTO, LINE_SETTINGS, Settings

if TYPE_CHECKING:
    from allennlp_budget.evaluation.evaluator import Evaluator
    from allennlp_budget.inference.engine import Engine

_MISTAKES = 10
_COSTS = "answered", "error", "caught"


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    add_promise_arguments(parser)
    parser.add_argument(
        "--budgets",
        action="store_true",
        help="also measure the accuracy and speed of each budget and max drop",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print all the figures, with those of --budgets, as one JSON object",
    )


def add_model_and_data(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "--against", metavar="OLD", help="compare MODEL with this earlier model, text by text"
    )
    add_data_arguments(parser)


class Inputs(NamedTuple):
    engine: "Engine"
    old: "Engine | None"
    """The model of `--against`."""
    records: list[Record]
    classify_flags: list[str]
    """Those with which `classify` reads the same texts."""


def inputs_of(args: Namespace) -> Inputs:
    from allennlp_budget.api import open_engine
    from allennlp_budget.evaluation.comparison import check_comparable
    from allennlp_budget.evaluation.seen import seen_in_run

    check_places(args)
    engine = open_engine(args.model, threads=1)
    engine.seen = engine.seen or seen_in_run(args.model, args.data)
    kind = engine.task.kind
    if args.task not in (None, kind):
        raise InputError(f"--task is {args.task}, but {args.model} was trained for {kind}")
    old = None
    if args.against is not None:
        old = open_engine(args.against, threads=1)
        old.seen = old.seen or seen_in_run(args.against)
        with located(args.against):
            check_comparable(engine.task, old.task)
        if old.seen is None:
            say(f"{args.against} has no record of its training texts, so leave those out of DATA")
    options = for_task(options_of(args, None, engine.columns), engine.task)
    with open_dataset(args.data, options) as dataset:
        say(described(dataset))
        records, has_settings = [], False
        for row in dataset.labelled(has_places=True):
            records.append(Record.of(row))
            has_settings |= not LINE_SETTINGS.isdisjoint(row)
        say_notes(dataset)
    flags = _reading_flags(args, dataset) + ["--ignore-settings"] * has_settings
    return Inputs(engine, old, records, flags)


def _reading_flags(args: Namespace, dataset: Dataset) -> list[str]:
    """A column that the labels helped to find is named, since `classify` does not look at them."""
    columns = dataset.layout.columns
    is_plain = columns is None or columns.is_pair or columns.texts == ("text",)
    flags = [] if is_plain or columns is None else [f"--text-column={e}" for e in columns.texts]
    given = {name: vars(args)[name] for name in ("header", "separator", "encoding")}
    return flags + [f"--{name}={value}" for name, value in given.items() if value is not None]


def comparison_in(inputs: Inputs, name: str) -> Row | None:
    from allennlp_budget.evaluation.comparison import comparison

    with located(name):
        return None if inputs.old is None else comparison(inputs.engine, inputs.old, inputs.records)


def evaluator_of(engine: "Engine", records: list[Record], name: str) -> "Evaluator":
    """Say which of the records it leaves out. `name` is that of their file."""
    from allennlp_budget.evaluation.evaluator import Evaluator
    from allennlp_budget.evaluation.seen import TooFewNewTexts

    try:
        evaluator = Evaluator(engine, records)
    except TooFewNewTexts as error:
        advice = "; `report` shows its cross-validated figures" if engine.cross_validation else ""
        raise TooFewNewTexts(f"{name}: {error}{advice}") from None
    if evaluator.seen:
        say(f"{name}: {evaluator.seen_note}")
    return evaluator


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from allennlp_budget.evaluation.evaluator import BUDGETS
    from allennlp_budget.evaluation.mistakes import mistakes_in
    from allennlp_budget.evaluation.promise_costs import is_clearly_broken

    promise = settings_in(args)
    inputs = inputs_of(args)
    engine, task = inputs.engine, inputs.engine.task
    engine.cascade(promise)  # One that cannot be kept is refused before any wait.
    evaluator = evaluator_of(engine, inputs.records, args.data)
    if evaluator.unseen:
        say(f"{args.data}: {evaluator.unseen_note}")
    autos = [promise] if promise.promise else [Settings(AUTO)] * engine.is_for_auto
    asked, frontier = [*map(Settings, BUDGETS), *autos], engine.frontier
    bounds = sorted({frontier.within(e).max_drop for e in evaluator.drops()}) if frontier else []
    own = evaluator.at(promise if promise.promise else Settings(1))
    if not (args.budgets or args.json):
        asked, bounds = [own.settings], []
    every = tqdm([*asked, *(Settings(max_drop=e) for e in bounds)], leave=False, disable=None)
    trials = [(own if each == own.settings else evaluator.at(each)).trial() for each in every]
    figures = [each.figures for each in evaluator.timed(trials)]
    summary: Row = {"rows": len(evaluator), "seen": evaluator.seen}
    summary["unseen_labels"] = evaluator.unseen
    summary["budgets"] = figures[: len(asked)]
    if task.has_classes:
        summary |= evaluator.by_label(own)
        summary["frontier"] = [
            {"max_drop": bound} | {k: each[k] for k in (task.metric, "texts_per_second", "stages")}
            for bound, each in zip(bounds, figures[len(asked) :], strict=True)
        ]
        summary |= {key: own.figures[key] for key in _COSTS if key in own.figures}
    if against := comparison_in(inputs, args.data):
        summary["against"] = against
    if args.json:
        print(json_text(summary))
    else:
        print(evaluation_text(summary, task, mistakes_in(evaluator, own, _MISTAKES)[0]))
    if is_clearly_broken(promise, own.figures, evaluator.distinct):
        say(
            f"{args.data}: the promise does not hold on these texts, so they differ from the "
            "validation texts; certify it again on texts like them, with `export --valid`"
        )
