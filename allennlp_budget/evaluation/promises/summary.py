"""What a frontier can promise, in a few lines."""

from math import ceil, log

from allennlp_budget.inference.abstention import RISK
from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.inference.repeats import CERTIFYING_SHARE

_DROPS = 0.5, 1, 2


def promised(frontier: Frontier) -> str:
    stored, usual = frontier.stored, frontier.usual_drop
    if not stored.texts:
        return f"Too few new validation texts remain to certify any promise.{_advice(usual)}"
    most_accurate = frontier.within(0)
    drops = sorted({usual, *_DROPS})
    shares = [f"{frontier.within(drop).cost / (most_accurate.cost or 1):.0%}" for drop in drops]
    line = (
        f"Its promises are certified on {stored.texts:,} texts. With --max-drop "
        f"{_either([f'{drop:g}' for drop in drops])} it does {_either(shares)} of its full work."
    )
    saves_nothing = frontier.within(usual).max_drop == most_accurate.max_drop
    needs_more = usual and saves_nothing and stored.texts < _least_texts(usual)
    return line + (_advice(usual) if needs_more else "")


def _either(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _least_texts(max_drop: float) -> int:
    """For one label, fewer cannot certify a policy that changes none of their answers."""
    return ceil(log(RISK) / log(1 - min(max_drop, 99) / 100))


def _advice(max_drop: float) -> str:
    if not max_drop:
        return ""
    rows = ceil(_least_texts(max_drop) / CERTIFYING_SHARE)
    return f" To gain from a max drop of {max_drop:g}, give at least {rows:,} rows as --valid."
