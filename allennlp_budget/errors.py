"""The error that a user's mistake raises."""

import json


class InputError(ValueError):
    """Bad input. The message is one line: what was wrong, where, and what is allowed."""


def shown(value: object) -> str:
    """`value` as the user would have written it in JSON, on one short line."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else text[:77] + "..."
