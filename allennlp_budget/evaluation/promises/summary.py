"""What a frontier can promise, in a few lines."""

from math import ceil, log

from allennlp_budget.inference.abstention import RISK
from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.inference.repeats import CERTIFYING_SHARE

_DROPS = 0.5, 1, 2


def promised(frontier: Frontier) -> str:
    stored, usual = frontier.stored, frontier.usual_drop
    if not stored.texts:
        return f"Too few new validation texts to certify, so auto reads everything{_advice(usual)}"
    drops, best = sorted({usual, *_DROPS}), frontier.within(0)
    shares = (f"{frontier.within(each).cost / (best.cost or 1):.1%}" for each in drops)
    line = (
        f"Certified on {stored.texts:,} texts: a max drop of {' / '.join(f'{e:g}' for e in drops)} "
        f"takes {' / '.join(shares)} of the best policy's work"
    )
    saves_nothing = frontier.within(usual).max_drop == best.max_drop
    needs_more = usual and saves_nothing and stored.texts < _least_texts(usual)
    return line + (_advice(usual) if needs_more else "")


def _least_texts(max_drop: float) -> int:
    """For one label, fewer cannot certify a policy that changes none of their answers."""
    return ceil(log(RISK) / log(1 - min(max_drop, 99) / 100))


def _advice(max_drop: float) -> str:
    if not max_drop:
        return ""
    rows = ceil(_least_texts(max_drop) / CERTIFYING_SHARE)
    return f"; a max drop of {max_drop:g} takes --valid with at least {rows:,} rows"
