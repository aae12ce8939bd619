"""Label every text of DATA from few calls to a costly labeller. The same command resumes."""

import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb
from typing import TYPE_CHECKING, Any

from allennlp_budget.commands.console import described, printable, say, say_notes
from allennlp_budget.commands.data_arguments import (
    DATA_HELP,
    add_text_arguments,
    options_of,
)
from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.errors import InputError
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.schema.records import id_of

if TYPE_CHECKING:
    from allennlp_budget.corpora.labelling.labellers import Labeller
    from allennlp_budget.labelling import LabelledCorpus, Progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=DATA_HELP)
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="write the labels and a model to this folder",
    )
    add(
        "--max-error",
        type=float,
        metavar="PERCENT",
        required=True,
        help="let at most this percentage of all the labels differ from the labeller's",
    )
    add(
        "--max-calls",
        type=int,
        metavar="N",
        help="stop after N calls, and state the error bound that they reached",
    )
    add("--seed", type=int, default=13, metavar="N", help="fix the random draws (default: 13)")
    add(
        "--encoder",
        metavar="NAME|DIR",
        help="guess the labels with the help of this Hugging Face encoder; it needs --frozen",
    )
    add("--frozen", action="store_true", help="read the encoder without fine-tuning it")
    labellers = parser.add_argument_group("the labeller")
    choose = labellers.add_mutually_exclusive_group(required=True).add_argument
    choose(
        "--function",
        metavar="FILE.py:NAME",
        help="call this Python function, which takes a list of texts and returns their labels",
    )
    choose("--classifier", metavar="NAME|DIR", help="call this fine-tuned Hugging Face classifier")
    choose(
        "--endpoint",
        metavar="URL",
        help="call this OpenAI-compatible server, with any key from OPENAI_API_KEY",
    )
    add = labellers.add_argument
    add("--model", metavar="NAME", help="ask the endpoint for this model")
    add(
        "--labels",
        nargs="+",
        metavar="L",
        help="offer these labels to the endpoint, or rename the classifier's labels",
    )
    add("--instructions", metavar="TEXT", help="describe the task to the endpoint's model")
    add(
        "--concurrency",
        type=int,
        metavar="N",
        help="send this many requests at a time (default: 8)",
    )
    add_text_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.labelling import Job

    _check_flags(args)
    folder = args.output.expanduser()
    texts, ids = _read(args)
    labeller = _labeller_of(args)
    with _progress() as progress:
        job = Job(args.max_error, folder, args.max_calls, args.seed, args.encoder, progress)
        try:
            done = job.run(texts, labeller, ids)
        except KeyboardInterrupt:
            say("The answers so far are kept. Run the same command again to go on.")
            raise
        except Exception as error:
            _blame_function(error, args.function)
            raise
    lines = _summary(done, args, getattr(labeller, "shortened", 0))
    print("\n".join(map(printable, lines)))


def _check_flags(args: Namespace) -> None:
    if (args.encoder is not None) != args.frozen:
        raise InputError("`label` takes an encoder only as --encoder NAME --frozen")
    if args.endpoint is not None and not (args.model and args.labels):
        raise InputError("--endpoint needs --model and --labels")
    for name in "model", "instructions", "concurrency":
        if args.endpoint is None and vars(args)[name] is not None:
            raise InputError(f"--{name} is for an --endpoint")
    if args.function is not None and args.labels:
        raise InputError("--labels is for an --endpoint or a --classifier")


def _read(args: Namespace) -> tuple[list[str], list[Any]]:
    texts, ids = [], []
    for place in args.data:
        with open_dataset(place, options_of(args), wants_label=False) as dataset:
            say(described(dataset))
            for row in dataset.texts():
                if "text" not in row:
                    raise InputError(f"{place}: it has pairs, and `label` takes single texts")
                texts.append(row["text"])
                ids.append(id_of(row))
            say_notes(dataset)
    return texts, ids


def _labeller_of(args: Namespace) -> "Labeller":
    if args.function is not None:
        from allennlp_budget.corpora.labelling.labellers import function_in

        return function_in(args.function)
    if args.endpoint is not None:
        from allennlp_budget.corpora.labelling.endpoint import EndpointLabeller

        count = 8 if args.concurrency is None else checked_count(args.concurrency, "--concurrency")
        return EndpointLabeller(
            args.endpoint, args.model, args.labels, args.instructions or "", count
        )
    import_quietly("components")
    from allennlp_budget.training.teachers.hub import classifier_labeller

    return classifier_labeller(args.classifier, args.labels)


def _blame_function(error: Exception, function: str | None) -> None:
    """Raise one line for a fault in the user's own file, with its place."""
    file = function and Path(function.rpartition(":")[0]).expanduser().resolve()
    frames = [e for e in extract_tb(error.__traceback__) if Path(e.filename).resolve() == file]
    if frames:
        raise InputError(
            f"{function}, line {frames[-1].lineno}: {error!r}; the answers so far are kept, and "
            "the same command goes on"
        ) from None


@contextmanager
def _progress() -> Iterator["Progress"]:
    from tqdm import tqdm

    form = "{n:,} calls so far{desc} [{elapsed}]"
    with tqdm(bar_format=form, mininterval=0.2 if sys.stderr.isatty() else 10, miniters=0) as bar:

        def show(calls: int, expected: int | None) -> None:
            if expected is not None:
                bar.set_description_str(f", of about {max(calls, expected):,}", refresh=False)
            bar.update(calls - bar.n)

        yield show


def _summary(done: "LabelledCorpus", args: Namespace, shortened: int) -> list[str]:
    from allennlp_budget.labelling import LABELS

    rows = len(done.labels)
    bound = math.ceil(100 * done.bound - 1e-9) / 100
    lines = [
        f"Labelled {rows:,} rows with {done.calls:,} calls ({done.calls / rows:.1%}), in "
        f"{args.output / LABELS}. All are model-labelled.",
        f"With 95% confidence, at most {bound:g}% of them differ from the labeller's answers.",
    ]
    if done.bound > args.max_error:
        lines.append(
            f"The calls ran out before --max-error {args.max_error:g} was reached. With a higher "
            "--max-calls, the same command goes on from these answers."
        )
    if done.unanswered:
        lines.append(f"{done.unanswered:,} calls gave no label, so those texts have our model's.")
    if shortened:
        lines.append(f"{shortened:,} texts were too long for the endpoint, which saw their starts.")
    if len(set(done.labels)) > 1:
        lines.append(f"`allennlp-budget classify {args.output} DATA` labels new texts.")
    else:
        lines.append("The labeller gave one label only, so there is no model for new texts.")
    return lines
