"""Measure accuracy and speed at each budget, on labelled DATA."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from allennlp_budget.commands.console import say, table
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    add_data_arguments,
    options_of,
    read_all,
)
from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import Record
from allennlp_budget.runtime.backend import Backend
from allennlp_budget.runtime.classifier import open_backend


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_model_and_data(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.tar.gz, or its folder")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_arguments(parser)


def model_and_data(args: Namespace) -> tuple[Backend, list[Record]]:
    backend = open_backend(args.model)
    if args.task not in (None, backend.task):
        raise InputError(f"--task is {args.task}, but {args.model} was trained for {backend.task}")
    backend.use_threads(1)
    return backend, read_all(args.data, replace(options_of(args), task=backend.task))


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from allennlp_budget.evaluation.trial import BUDGETS, Trial

    trial = Trial(*model_and_data(args))
    if trial.unseen:
        say(
            f"{args.data}: {trial.unseen.total():,} texts have a label that training never saw, "
            f"and count as errors: {shown(list(trial.unseen))}"
        )
    bar = tqdm(BUDGETS, "Budgets", leave=False, disable=None)
    budgets = [{"budget": budget} | trial.at(budget=budget).figures for budget in bar]
    if args.json:
        summary = {"rows": len(trial), "unseen_labels": trial.unseen, "budgets": budgets}
        print(json.dumps(summary, ensure_ascii=False))
    else:
        print(budgets_table(budgets))


def budgets_table(budgets: list[Record]) -> str:
    columns = {
        "budget": ("Budget", "{:g}"),
        "accuracy": ("Accuracy", "{:.1%}"),
        "accuracy_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
        "macro_f1": ("Macro-F1", "{:.1%}"),
        "mse": ("MSE", "{:.4g}"),
        "mse_interval": ("95% interval", "{0[0]:.4g} to {0[1]:.4g}"),
        "words_read": ("Words read", "{:,.1f}"),
        "texts_per_second": ("Texts/s", "{:,.0f}"),
    }
    keys = [key for key in columns if key in budgets[0]]
    rows = [[columns[key][1].format(each[key]) for key in keys] for each in budgets]
    return table([columns[key][0] for key in keys], rows)
