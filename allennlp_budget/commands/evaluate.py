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
from allennlp_budget.commands.promise_arguments import add_promise_arguments, settings_in
from allennlp_budget.errors import InputError
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings

if TYPE_CHECKING:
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


def model_and_data(args: Namespace) -> tuple["Engine", list[Record], str | None]:
    """And any warning about the two, which it has given."""
    from allennlp_budget.api import open_engine
    from allennlp_budget.evaluation.seen import are_seen, seen_warning

    check_places(args)
    engine = open_engine(args.model, threads=1)
    kind = engine.task.kind
    if args.task not in (None, kind):
        raise InputError(f"--task is {args.task}, but {args.model} was trained for {kind}")
    records = read_all(args.data, for_task(options_of(args, None, engine.columns), engine.task))[1]
    if warning := seen_warning(are_seen(args.model, args.data, records)):
        say(warning)
    return engine, records, warning


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from allennlp_budget.evaluation.by_label import by_label
    from allennlp_budget.evaluation.evaluator import BUDGETS, Evaluator
    from allennlp_budget.evaluation.mistakes import mistakes_in

    promise = settings_in(args)
    evaluator = Evaluator(*model_and_data(args)[:2])
    engine, task = evaluator.engine, evaluator.engine.task
    engine.cascade(promise)  # One that cannot be kept is refused before any wait.
    if evaluator.unseen:
        say(f"{args.data}: {evaluator.unseen_note}")
    autos = [promise] if promise.promise else [Settings(AUTO)] * engine.is_for_auto
    asked, frontier = [*map(Settings, BUDGETS), *autos], engine.frontier
    bounds = sorted({frontier.within(e).max_drop for e in evaluator.drops()}) if frontier else []
    own = evaluator.at(promise if promise.promise else Settings(1))
    every = tqdm([*asked, *(Settings(max_drop=e) for e in bounds)], leave=False, disable=None)
    trials = [(own if each == own.settings else evaluator.at(each)).trial() for each in every]
    figures = [each.figures for each in evaluator.timed(trials)]
    summary: Row = {"rows": len(evaluator), "unseen_labels": evaluator.unseen}
    summary["budgets"] = figures[: len(asked)]
    if task.has_classes:
        summary |= by_label(evaluator, own)
        summary["frontier"] = [
            {"max_drop": bound} | {k: each[k] for k in (task.metric, "texts_per_second", "stages")}
            for bound, each in zip(bounds, figures[len(asked) :], strict=True)
        ]
        summary |= {key: own.figures[key] for key in ("answered", "error") if key in own.figures}
    if args.json:
        print(json.dumps(summary, ensure_ascii=False))
    else:
        print(evaluation_text(summary, task, mistakes_in(evaluator, own, _MISTAKES)[0]))
