"""A rare word may be a name or a password, so a stored model has only a short hash of it."""

import re

from allennlp_budget.core.lookup import short_hash
from allennlp_budget.core.splitter import hash_forms

# No word has this form, since "<" is always a word of its own.
_HIDDEN_FORM = re.compile(r"<rare:([0-9a-f]{7})>")


def hidden_form(word: str) -> str:
    """Give what a stored vocabulary has in place of a rare word's normal form."""
    [whole] = hash_forms((word,)).view("uint64").tolist()
    return f"<rare:{short_hash(whole):07x}>"


def hash_in(form: str) -> int | None:
    """Give the short hash that a hidden form holds, or None for a readable word."""
    match = _HIDDEN_FORM.fullmatch(form) if form.startswith("<rare:") else None
    return match and int(match[1], 16)
