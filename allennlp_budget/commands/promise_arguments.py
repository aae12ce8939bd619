"""`--max-drop` and `--max-error`, which `classify` and `evaluate` share."""

from argparse import ArgumentParser, Namespace

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.settings import Settings


def add_promise_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="take the cheapest policy that is certified to lose no more accuracy",
    )
    parser.add_argument(
        "--max-error",
        action="append",
        metavar="PERCENT|LABEL=PERCENT",
        help="abstain, so that no more of the answers is wrong; repeat it for several labels",
    )


def settings_in(args: Namespace) -> Settings:
    parts = [each.rpartition("=") for each in args.max_error or ()]
    errors = {label if sign else None: _percent(number) for label, sign, number in parts}
    if len(errors) < len(parts) or (None in errors and len(errors) > 1):
        raise InputError(
            f"--max-error takes one number, or one for each label, not {shown(args.max_error)}"
        )
    return Settings.among(vars(args) | {"max_error": errors.get(None, errors or None)})


def _percent(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise InputError(
            f"--max-error needs a number, such as 2 or spam=1, not {shown(text)}"
        ) from None
