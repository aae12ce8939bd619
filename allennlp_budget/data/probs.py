"""A teacher's probabilities, as a row's label."""

import ast
import json
from contextlib import suppress

from allennlp_budget.errors import InputError, shown

NAME = "probs"
_MOST_SUM = 1.05  # Each may have been rounded up.
_LONGEST_CELL = 2**20


def looks_like_probs(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, str) and value.lstrip().startswith("{"))


def probs_of(value: object) -> dict[object, float] | None:
    """Scaled to sum to 1, since a log may hold only the likeliest few. None for an empty cell."""
    if value is None or value != value or (isinstance(value, str) and not value.strip()):
        return None
    probs = _parsed(value) if isinstance(value, str) and len(value) < _LONGEST_CELL else value
    if not (
        isinstance(probs, dict)
        and all(type(each) in (int, float) and 0 <= each <= _MOST_SUM for each in probs.values())
        and 0 < (total := sum(probs.values())) <= _MOST_SUM
    ):
        raise InputError(
            f"expected label → probability, with a sum of at most 1, but got {shown(value)}; if "
            "these are a regression's targets, give --task regression"
        )
    return {label: share / total for label, share in probs.items()}


def _parsed(cell: str) -> object:
    """pandas writes a dict as Python does."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip())
    return cell
