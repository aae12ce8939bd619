"""The flags for a prediction's settings, which several commands share."""

from argparse import ArgumentParser, Namespace

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.settings import AUTO, Settings


def add_dial_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--budget", type=_budget, metavar="B|auto", help="the share of words to read"
    )
    parser.add_argument("--vocab-size", type=int, metavar="N", help="know only the best N words")
    parser.add_argument("--max-words", type=int, metavar="N", help="read at most N words of a text")
    parser.add_argument("--selector", metavar="NAME", help="one of the model's selectors")


def add_max_drop(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="take the cheapest policy that is certified to lose no more accuracy",
    )


def add_promise_arguments(parser: ArgumentParser) -> None:
    add_max_drop(parser)
    parser.add_argument(
        "--max-error",
        action="append",
        metavar="PERCENT|LABEL=PERCENT",
        help="abstain, so that no more of the answers is wrong; repeat it for several labels",
    )


def settings_in(args: Namespace) -> Settings:
    if vars(args).get("budget") not in (None, AUTO):
        checked_fraction(args.budget, "--budget")
    parts = [each.rpartition("=") for each in vars(args).get("max_error") or ()]
    errors = {label if sign else None: _percent(number) for label, sign, number in parts}
    if len(errors) < len(parts) or (None in errors and len(errors) > 1):
        raise InputError(
            f"--max-error takes one number, or one for each label, not {shown(args.max_error)}"
        )
    return Settings.among(vars(args) | {"max_error": errors.get(None, errors or None)})


def _budget(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _percent(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise InputError(
            f"--max-error needs a number, such as 2 or spam=1, not {shown(text)}"
        ) from None
