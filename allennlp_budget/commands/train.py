"""Train a model on labelled DATA. After an interruption, the same command goes on."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    add_data_arguments,
    for_task,
    options_of,
    read_all,
)
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.labels import CLASSIFICATION

if TYPE_CHECKING:
    from allennlp_budget.fitting.options import TrainOptions
    from allennlp_budget.fitting.split import Parts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help=DATA_HELP)
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="write the model and its run to this folder",
    )
    parser.add_argument(
        "--unlabelled",
        action="append",
        default=[],
        metavar="DATA",
        help="also learn from these texts, and ignore any labels that they have; repeat the "
        "flag for more files",
    )
    parser.add_argument(
        "--valid",
        metavar="DATA",
        help="validate on these labelled texts (default: a tenth of DATA, or "
        "cross-validation for up to 1,000 texts)",
    )
    recipe = parser.add_mutually_exclusive_group()
    recipe.add_argument(
        "--linear",
        action="store_true",
        help="train the linear model alone, which takes seconds and needs no torch",
    )
    recipe.add_argument(
        "--config",
        metavar="NAME|FILE",
        help="train this shipped config or Jsonnet file (default: a recipe that is fitted to DATA)",
    )
    parser.add_argument(
        "--weight-column", metavar="NAME", help="weigh each row by the number in this column"
    )
    parser.add_argument(
        "--class-weight", choices=["balanced"], help="let each label count as much as any other"
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=13,
        metavar="N",
        help="fix the split and the training (default: 13)",
    )
    parser.add_argument(
        "--device",
        default="cpu",
        metavar="D",
        help="train the network on cpu, cuda or cuda:N (default: cpu)",
    )
    parser.add_argument(
        "--vectors", metavar="FILE|URL", help="start from these word vectors, such as GloVe's"
    )
    parser.add_argument(
        "--overrides",
        metavar="JSON",
        default="{}",
        help='change keys of the config, as in {"trainer.num_epochs": 5}',
    )
    models = parser.add_argument_group("Hugging Face models, by hub name or folder")
    choice = models.add_mutually_exclusive_group()
    choice.add_argument("--encoder", metavar="NAME|DIR", help="fine-tune this encoder")
    choice.add_argument(
        "--classifier",
        metavar="NAME|DIR",
        help="keep this fine-tuned classifier as it is; DATA needs no labels",
    )
    models.add_argument(
        "--frozen",
        action="store_true",
        help="learn from the encoder without fine-tuning it, which takes minutes on a CPU",
    )
    models.add_argument(
        "--labels",
        nargs="+",
        metavar="L",
        help="rename the classifier's labels, in its own order, to those of DATA",
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.commands.training_data import read_training_data, read_unlabelled
    from allennlp_budget.commands.training_summary import print_summary
    from allennlp_budget.fitting.recipe import config_for
    from allennlp_budget.fitting.split import check_trainable, parts_given, parts_of
    from allennlp_budget.fitting.weighting import weighted
    from allennlp_budget.inference.locating import ARCHIVE, MODEL_FOLDER
    from allennlp_budget.runs import train_in

    chosen = _options_in(args)
    options = options_of(args, _task_of(args.classifier) if args.classifier else None)
    keeps_others = chosen.config is None or chosen.has_linear_answers or bool(args.unlabelled)
    task, records, others, columns = read_training_data(
        args.data,
        replace(options, weight_column=args.weight_column),
        not args.classifier,
        keeps_others,
    )
    options = replace(options, remembered=columns)
    is_labelled = records[0].label is not None
    if is_labelled:
        check_trainable(task, records, ", ".join(args.data))
    if args.valid is None:
        parts = parts_of(task, records, args.seed, chosen.has_linear_answers)
    else:
        own = for_task(options, task)
        valid = read_all(args.valid, own, needs_labels=is_labelled)[1]
        with located(args.valid):
            parts = parts_given(records, valid)
    parts = replace(
        parts, unlabelled=others + read_unlabelled(args.unlabelled, options, records[0])
    )
    parts = weighted(task, parts, args.class_weight)
    config = config_for(task, parts, chosen)
    if parts.unlabelled and chosen.is_transformer and not config["model"].get("student"):
        if args.unlabelled:
            raise InputError(
                "beside a transformer, --unlabelled is for the small network that it teaches, "
                'which needs classes of single texts, and in a --config a "student"'
            )
        say(f"{len(others):,} rows without a label are left out")
        parts = replace(parts, unlabelled=())
    say(f"{task.kind.title()}: {_sizes_of(parts)}; seed {args.seed}")
    try:
        model = train_in(args.output, task, parts, config, columns, sys.stderr)
    except KeyboardInterrupt:
        say("Run the same command again to go on from here.")
        raise
    print_summary(model, args.output.expanduser(), task, parts, chosen)
    print(args.output / (MODEL_FOLDER if chosen.is_linear else ARCHIVE))


def _sizes_of(parts: "Parts") -> str:
    text = f"training on {len(parts.train):,} texts"
    if parts.unlabelled:
        text += f" and {len(parts.unlabelled):,} unlabelled ones"
    if parts.is_cross_validated:
        return f"{text}, with cross-validation"
    return f"{text}, and validating on {len(parts.valid):,}"


def _options_in(args: Namespace) -> "TrainOptions":
    from allennlp_budget.fitting.options import LINEAR_CONFIG, TrainOptions
    from allennlp_budget.runs import as_installed

    asked = TrainOptions(
        config=LINEAR_CONFIG if args.linear else args.config,
        seed=args.seed,
        device=args.device,
        vectors=args.vectors,
        overrides=_parsed(args.overrides),
        encoder=args.encoder,
        classifier=args.classifier,
        labels=args.labels,
        is_frozen=args.frozen,
    )
    options = as_installed(asked)
    if options != asked:
        say(
            "Training the linear model alone. The extra `train` (pip install '.[train]') adds a "
            "network, which gains up to two points, and also sentence pairs and transformers"
        )
    return options


def _task_of(classifier: str) -> str:
    """Its labels may be numbers, which would otherwise be taken for a regression's."""
    import_quietly("components")
    from allennlp_budget.components.models.fine_tuned import task_of_classifier

    return task_of_classifier(classifier) or CLASSIFICATION


def _parsed(overrides: str) -> dict[str, Any]:
    try:
        parsed = json.loads(overrides)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise InputError(f"--overrides must be a JSON object, not {shown(overrides)}")
    return parsed
