"""Measure accuracy and speed at each budget on labelled DATA, and show what goes wrong."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    check_places,
    for_task,
    options_of,
    read_all,
)
from allennlp_budget.commands.evaluation_text import evaluation_text
from allennlp_budget.commands.settings_arguments import add_promise_arguments, settings_in
from allennlp_budget.errors import InputError
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings

if TYPE_CHECKING:
    from allennlp_budget.evaluation.evaluator import Evaluator
    from allennlp_budget.inference.engine import Engine

_MISTAKES = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    add_promise_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_model_and_data(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_arguments(parser)


def model_and_data(args: Namespace) -> tuple["Engine", list[Record]]:
    from allennlp_budget.api import open_engine
    from allennlp_budget.evaluation.seen import seen_in_run

    check_places(args)
    engine = open_engine(args.model, threads=1)
    engine.seen = engine.seen or seen_in_run(args.model, args.data)
    kind = engine.task.kind
    if args.task not in (None, kind):
        raise InputError(f"--task is {args.task}, but {args.model} was trained for {kind}")
    records = read_all(args.data, for_task(options_of(args, None, engine.columns), engine.task))[1]
    return engine, records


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

    promise = settings_in(args)
    engine, records = model_and_data(args)
    task = engine.task
    engine.cascade(promise)  # One that cannot be kept is refused before any wait.
    evaluator = evaluator_of(engine, records, args.data)
    if evaluator.unseen:
        say(f"{args.data}: {evaluator.unseen_note}")
    autos = [promise] if promise.promise else [Settings(AUTO)] * engine.is_for_auto
    asked, frontier = [*map(Settings, BUDGETS), *autos], engine.frontier
    bounds = sorted({frontier.within(e).max_drop for e in evaluator.drops()}) if frontier else []
    own = evaluator.at(promise if promise.promise else Settings(1))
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
        summary |= {key: own.figures[key] for key in ("answered", "error") if key in own.figures}
    if args.json:
        print(json.dumps(summary, ensure_ascii=False))
    else:
        print(evaluation_text(summary, task, mistakes_in(evaluator, own, _MISTAKES)[0]))
