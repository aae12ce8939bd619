"""A teacher's probabilities, as a row's label."""

from allennlp_budget.data.literals import literal_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import Label, Probs

NAME = "probs"
_MOST_SUM = 1.05  # Each may have been rounded up.
# Of several labels, each is given at a threshold of its own, which may be far from a half.
_DENIAL = 0.95


def looks_like_probs(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, str) and value.lstrip().startswith("{"))


def probs_of(value: object, is_exclusive: bool = True) -> dict[object, float] | None:
    """None for an empty cell. Those of one label are scaled to sum to 1, since a log may hold only
    the likeliest few."""
    if value is None or value != value or (isinstance(value, str) and not value.strip()):
        return None
    probs = literal_in(value) if isinstance(value, str) else value
    if not (
        isinstance(probs, dict)
        and all(type(each) in (int, float) and 0 <= each <= _MOST_SUM for each in probs.values())
        and (not is_exclusive or 0 < sum(probs.values()) <= _MOST_SUM)
    ):
        raise InputError(
            f"expected label → probability{', with a sum of at most 1' * is_exclusive}, but got "
            f"{shown(value)}; if these are a regression's targets, give --task regression"
            + ", and if a text can have several labels, --task multilabel"
            * is_exclusive
        )
    total = sum(probs.values()) if is_exclusive else 1
    return {label: min(1.0, share / total) for label, share in probs.items()}


def agreeing(label: Label, probs: Probs) -> Probs:
    """A label that the probabilities deny is a correction, and beats them."""
    if isinstance(label, str):
        return probs if probs and probs.get(label) == max(probs.values()) else {label: 1.0}
    said = dict.fromkeys(probs, 0.0) | dict.fromkeys(label, 1.0)
    own = {name: probs.get(name, 0.0) for name in said}
    return {name: said[name] if abs(said[name] - e) > _DENIAL else e for name, e in own.items()}
