"""Train a model on labelled DATA. After an interruption, the same command goes on."""

import json
import random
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
from allennlp_budget.extras import need_training_stack
from allennlp_budget.schema.labels import CLASSIFICATION
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

_BUDGETS = 0.1, 0.2, 0.5, 1.0
_TEXTS_FOR_A_TRANSFORMER = 500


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
    models = parser.add_argument_group("Hugging Face models, by hub name or folder")
    choice = models.add_mutually_exclusive_group()
    choice.add_argument("--encoder", metavar="NAME|DIR", help="fine-tune this encoder")
    choice.add_argument(
        "--classifier",
        metavar="NAME|DIR",
        help="keep this fine-tuned classifier, and learn only a selector; DATA needs no labels",
    )
    models.add_argument(
        "--labels", nargs="+", metavar="L", help="DATA's names for its labels, in its order"
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    need_training_stack()
    from allennlp_budget.training.recipe import TrainOptions, config_for
    from allennlp_budget.training.run import check_trainable, train_in
    from allennlp_budget.training.split import split

    usual = args.config, args.seed, args.device, args.vectors, _parsed(args.overrides)
    chosen = TrainOptions(*usual, args.encoder, args.classifier, args.labels)
    # A classifier's labels may be numbers, which would otherwise be taken for a regression's.
    options = options_of(args, CLASSIFICATION if args.classifier else None)
    task, train = read_all(args.data, options, needs_labels=args.classifier is None)
    is_labelled = train[0].label is not None
    if is_labelled:
        check_trainable(task, train, args.data)
    if args.valid is None:
        train, valid = split(task, train, args.seed)
    else:
        _, valid = read_all(args.valid, replace(options, task=task.kind), needs_labels=is_labelled)
    sizes = f"{len(train):,} texts train, {len(valid):,} validate"
    say(f"{task.kind.title()}: {sizes}; seed {args.seed}")
    config = config_for(task, train, chosen)
    chooses_epoch = config["trainer"].get("num_epochs") != 0 and is_labelled
    try:
        archive = train_in(args.output, train, valid if chooses_epoch else [], config, sys.stderr)
    except KeyboardInterrupt:
        say("Run the same command again to go on from here.")
        raise
    if valid:
        _print_figures(archive, train, valid, chooses_epoch)
    print(args.output / archive.name)


def _parsed(overrides: str) -> dict[str, Any]:
    try:
        parsed = json.loads(overrides)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise InputError(f"--overrides must be a JSON object, not {shown(overrides)}")
    return parsed


def _print_figures(
    archive: Path, train: list[Record], valid: list[Record], chose_epoch: bool
) -> None:
    from allennlp_budget.api import open_engine
    from allennlp_budget.evaluation.baseline import tfidf_baseline
    from allennlp_budget.evaluation.evaluator import Evaluator
    from allennlp_budget.inference.streaming import predictions_for

    engine = open_engine(archive)
    if engine.dials.pieces and len(valid) > _TEXTS_FOR_A_TRANSFORMER:
        valid = random.Random(0).sample(valid, _TEXTS_FOR_A_TRANSFORMER)
    about = ", which also chose the epoch" if chose_epoch else ""
    if valid[0].label is None:
        answers = zip(valid, predictions_for(engine, valid, Settings(1), False), strict=True)
        valid = [Record(each.texts, own.label, phrases=each.phrases) for each, own in answers]
        about = ", against the model's own labels for the whole texts"
    evaluator = Evaluator(engine, valid)
    if evaluator.unseen:
        say(f"Validation: {evaluator.unseen_note}")
    print(f"On {len(valid):,} validation texts{about}:")
    print(budgets_table([evaluator.at(Settings(each)).figures for each in _BUDGETS]))
    baseline = None if train[0].label is None else tfidf_baseline(engine.task, train, valid)
    if baseline is not None:
        print(f"A linear model on TF-IDF, reading every word: {engine.task.shown(baseline)}")
