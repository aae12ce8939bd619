"""The flags for a prediction's settings, which several commands share."""

from argparse import ArgumentParser, Namespace, _ActionsContainer

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.settings import AUTO, Settings


def add_dial_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--budget",
        type=_budget,
        metavar="B|auto",
        help="read only this share of each text's words, such as 0.2; with auto, a cheap "
        "model answers the easy texts (default: 1)",
    )
    parser.add_argument(
        "--vocab-size",
        type=int,
        metavar="N",
        help="treat all but the N most useful words as unknown",
    )
    parser.add_argument(
        "--max-words", type=int, metavar="N", help="read at most N words of a text (default: 2000)"
    )
    parser.add_argument(
        "--selector",
        metavar="NAME",
        help="choose the words to read with this one of the model's selectors",
    )


def add_max_drop(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="run as fast as possible, and lose at most this many points of accuracy",
    )


def add_promise_arguments(parser: ArgumentParser) -> None:
    add_max_drop(parser)
    parser.add_argument(
        "--max-error",
        action="append",
        metavar="PERCENT|LABEL=PERCENT",
        help="abstain on unsure texts, so that at most this percentage of the answers is "
        "wrong; repeat LABEL=PERCENT to give each label a bound of its own",
    )
    add_min_recall(parser)


def add_min_recall(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--min-recall",
        action="append",
        metavar="LABEL=PERCENT",
        help="catch at least this percentage of the texts that have the label, at the cost "
        "of false alarms; repeat the flag for more labels",
    )


def settings_in(args: Namespace) -> Settings:
    if vars(args).get("budget") not in (None, AUTO):
        checked_fraction(args.budget, "--budget")
    errors = _percents(args, "max_error")
    recalls = _percents(args, "min_recall")
    if None in recalls:
        raise InputError("--min-recall needs a label and a percent, such as spam=90")
    promises = {"max_error": errors.get(None, errors or None), "min_recall": recalls or None}
    return Settings.among(vars(args) | promises)


def _percents(args: Namespace, name: str) -> dict[str | None, float]:
    """Give a repeated flag's percents by their labels. One without a label is under None."""
    given, flag = vars(args).get(name) or (), f"--{name.replace('_', '-')}"
    parts = [each.rpartition("=") for each in given]
    found = {label if sign else None: _percent(number, flag) for label, sign, number in parts}
    if len(found) < len(parts) or (None in found and len(found) > 1):
        raise InputError(f"{flag} takes one number, or one for each label, not {shown(given)}")
    return found


def _budget(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _percent(text: str, flag: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise InputError(f"{flag} needs a number, such as 2 or spam=1, not {shown(text)}") from None
