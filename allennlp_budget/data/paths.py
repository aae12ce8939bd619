"""Nested fields as columns, each named by its path: `data.text`."""

from collections.abc import Iterator, Sequence
from typing import Any

from allennlp_budget.data.chats import ROLES, is_chat, last_turn
from allennlp_budget.data.literals import literal_in
from allennlp_budget.schema.rows import Row

_DEEPEST = 8


def value_at(value: Any, path: str) -> Any:
    """Give None if it is absent.

    In a list, a number picks an item from 0, and a name looks in each. In a chat, a role picks its
    last turn. A table's cell may hold the nested value as JSON.
    """
    if isinstance(value, str) and value.startswith(("{", "[")):
        value = literal_in(value)
    if path in ROLES and is_chat(value):
        return last_turn(value, path)
    if isinstance(value, dict) and path in value:  # A key may have dots of its own.
        return value[path]
    first, _, rest = path.partition(".")
    if isinstance(value, dict):
        return value_at(value[first], rest) if first in value else None
    if not isinstance(value, list):
        return None
    if first.isdecimal() and len(first) < 10:
        item = value[int(first)] if int(first) < len(value) else None
        return value_at(item, rest) if rest else item
    found = [each for item in value if (each := value_at(item, path)) is not None]
    found = [part for each in found for part in (each if isinstance(each, list) else [each])]
    return found[0] if len(found) == 1 else found or None


def as_columns(sample: Sequence[Row], given: Sequence[str]) -> list[Row]:
    """With a column for each nested field, and for each path that is `given`.

    An object of numbers alone stays whole: it is a label's probabilities, or several targets. So
    do Label Studio's `choices`.
    """
    paths = [name for name in given if any(value_at(row, name) is not None for row in sample)]
    return [
        dict(_leaves(row, "")) | {name: value_at(row, name) for name in paths} for row in sample
    ]


def _leaves(row: Row, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        is_nested = isinstance(value, dict) and prefix.count(".") < _DEEPEST
        if is_chat(value):
            yield from ((f"{prefix}{key}.{role}", last_turn(value, role)) for role in ROLES)
        elif (
            is_nested
            and key not in ("label", "probs", "id")
            and list(value) != ["choices"]
            and not all(map(_is_number, value.values()))
        ):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
