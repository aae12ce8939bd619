"""Train a model on labelled DATA. After an interruption, the same command goes on."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    add_data_arguments,
    options_of,
    read_all,
)
from allennlp_budget.commands.evaluate import budgets_table
from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.options import CLASSIFICATION, REGRESSION
from allennlp_budget.files.records import Record
from allennlp_budget.quiet import need_training_stack

_BUDGETS = 0.1, 0.2, 0.5, 1.0


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="gets model.tar.gz"
    )
    parser.add_argument(
        "--valid", metavar="DATA", help="the default is a tenth of DATA, up to 2,000 texts"
    )
    parser.add_argument(
        "--config", metavar="NAME|FILE", help="the default is fitted to DATA's size"
    )
    parser.add_argument("--seed", type=int, default=13, metavar="N")
    parser.add_argument(
        "--device", default="cpu", metavar="D", help="cpu (default), cuda or cuda:N"
    )
    parser.add_argument(
        "--vectors", metavar="FILE|URL", help="word vectors to start from, such as GloVe"
    )
    parser.add_argument(
        "--overrides", metavar="JSON", default="{}", help='such as {"trainer.num_epochs": 5}'
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    need_training_stack()
    from allennlp_budget.fitting.run import check_trainable, train_in
    from allennlp_budget.fitting.settings import Choices, settings_for
    from allennlp_budget.fitting.split import split

    choices = Choices(args.config, args.seed, args.device, args.vectors, _parsed(args.overrides))
    train = read_all(args.data, options_of(args))
    check_trainable(train, args.data)
    task = REGRESSION if isinstance(train[0]["label"], dict) else CLASSIFICATION
    if args.valid is None:
        train, valid = split(train, args.seed)
    else:
        valid = read_all(args.valid, replace(options_of(args), task=task))
    say(f"{task.title()}: {len(train):,} texts train, {len(valid):,} validate; seed {args.seed}")
    try:
        archive = train_in(args.output, train, valid, settings_for(train, choices), sys.stderr)
    except KeyboardInterrupt:
        say("Run the same command again to go on from here.")
        raise
    if valid:
        _print_figures(archive, train, valid)
    print(args.output / archive.name)


def _parsed(overrides: str) -> dict[str, Any]:
    try:
        parsed = json.loads(overrides)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise InputError(f"--overrides must be a JSON object, not {shown(overrides)}")
    return parsed


def _print_figures(archive: Path, train: list[Record], valid: list[Record]) -> None:
    from allennlp_budget.evaluation.trial import Trial
    from allennlp_budget.fitting.baseline import tfidf_baseline
    from allennlp_budget.runtime.opening import open_engine

    trial = Trial(open_engine(archive), valid)
    if trial.unseen:
        say(f"Validation: {trial.unseen_note}")
    print(f"On the {len(valid):,} validation texts, which also chose the epoch:")
    print(budgets_table([{"budget": each} | trial.at(budget=each).figures for each in _BUDGETS]))
    spelled = [record | {"label": truth} for record, truth in zip(valid, trial.truths, strict=True)]
    baseline = tfidf_baseline(train, spelled)
    if baseline is not None:
        figure = f"MSE {baseline:.4g}" if trial.engine.task == REGRESSION else f"{baseline:.1%}"
        print(f"A linear model on TF-IDF, reading every word: {figure}")
