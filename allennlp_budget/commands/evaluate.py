"""Measure accuracy and speed at each budget, on labelled DATA."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import say, table
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    MODEL_HELP,
    add_data_arguments,
    check_places,
    options_of,
    read_all,
)
from allennlp_budget.commands.promise_arguments import add_promise_arguments, settings_in
from allennlp_budget.errors import InputError
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks import Task

if TYPE_CHECKING:
    from allennlp_budget.inference.engine import Engine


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
    records = read_all(args.data, options_of(args, kind, engine.columns))[1]
    if warning := seen_warning(are_seen(args.model, args.data, records)):
        say(warning)
    return engine, records, warning


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from allennlp_budget.evaluation.by_label import by_label
    from allennlp_budget.evaluation.evaluator import BUDGETS, Evaluator

    promise = settings_in(args)
    evaluator = Evaluator(*model_and_data(args)[:2])
    engine = evaluator.engine
    engine.cascade(promise)  # One that cannot be kept is refused before any wait.
    if evaluator.unseen:
        say(f"{args.data}: {evaluator.unseen_note}")
    autos = [promise] if promise.promise else [Settings(AUTO)] * engine.is_for_auto
    bar = tqdm([*map(Settings, BUDGETS), *autos], "Budgets", leave=False, disable=None)
    budgets = []
    for settings in bar:
        budgets.append((measured := evaluator.at(settings)).figures)
        if settings == (promise if promise.promise else Settings(1)):
            own = measured
    summary = {"rows": len(evaluator), "unseen_labels": evaluator.unseen, "budgets": budgets}
    if engine.task.has_classes:
        summary |= by_label(evaluator, own) | {"frontier": evaluator.frontier()}
        summary |= {key: own.figures[key] for key in ("answered", "error") if key in own.figures}
    print(
        json.dumps(summary, ensure_ascii=False)
        if args.json
        else _text(summary, promise, engine.task)
    )


def _text(summary: Row, promise: Settings, task: Task) -> str:
    parts = [budgets_table(summary["budgets"])]
    if len(frontier := summary.get("frontier", ())) > 1:
        rows = [
            [f"{e['max_drop']:g}", f"{e[task.metric]:.1%}", f"{e['texts_per_second']:,.0f}"]
            for e in frontier
        ]
        parts.append(table(["Max drop", task.titles[task.metric], "Texts/s"], rows))
    if "answered" in summary:
        parts.append(
            f"It answers {summary['answered']:.1%}, and {summary['error']:.2%} of those wrongly."
        )
    if isinstance(promise.max_error, frozenset):
        labels = summary["labels"]
        own = {known_spelling(name, labels) for name, _ in promise.max_error} & labels.keys()
        rows = [[n, f"{labels[n]['precision']:.1%}", f"{labels[n]['recall']:.1%}"] for n in own]
        parts.append(table(["Label", "Precision", "Recall"], sorted(rows)))
    return "\n\n".join(parts)


def budgets_table(budgets: list[Row]) -> str:
    columns = {
        "budget": ("Budget", "{}"),
        "accuracy": ("Accuracy", "{:.1%}"),
        "accuracy_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
        "micro_f1": ("Micro-F1", "{:.1%}"),
        "micro_f1_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
        "macro_f1": ("Macro-F1", "{:.1%}"),
        "precision_at_1": ("Precision at 1", "{:.1%}"),
        "mse": ("MSE", "{:.4g}"),
        "mse_interval": ("95% interval", "{0[0]:.4g} to {0[1]:.4g}"),
        "words_read": ("Words read", "{:,.1f}"),
        "texts_per_second": ("Texts/s", "{:,.0f}"),
    }
    keys = [key for key in columns if key in budgets[0]]
    rows = [[columns[key][1].format(each[key]) for key in keys] for each in budgets]
    shares = budgets[-1].get("stages", {})
    stages = ", ".join(f"{name} answers {share:.1%}" for name, share in shares.items())
    return table([columns[key][0] for key in keys], rows) + (stages and f"\n\nOn auto, {stages}.")
