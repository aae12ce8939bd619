"""What each validation row may do for a promise, or against it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from allennlp_budget.core.fingerprints import SeenTexts, draw, fingerprint
from allennlp_budget.inference.repeats import CERTIFYING_SHARE
from allennlp_budget.schema.records import Record

FEWEST_TEXTS = 30
"""Two thirds of so few could promise no less than 14 points."""


class Roles(NamedTuple):
    """The places of the validation rows. A new text chooses or certifies, with one of its rows."""

    choosing: list[int]
    certifying: list[int]
    copies: list[int]
    """The further rows of the new texts."""
    seen: list[int]
    """The rows whose text training saw."""


def roles_of(records: Sequence[Record], seen: SeenTexts | None) -> Roles:
    """Give each row its role. That goes by the text alone, so `train` and `export` agree."""
    fingerprints = [fingerprint(record.texts) for record in records]
    are_seen = [False] * len(records) if seen is None else seen.has(fingerprints).tolist()
    roles = Roles([], [], [], [])
    rows_of: defaultdict[int, list[int]] = defaultdict(list)
    for row, text in enumerate(fingerprints):
        if are_seen[row]:
            roles.seen.append(row)
        else:
            rows_of[text].append(row)
    for text, rows in rows_of.items():
        # Copies may differ in their labels, and the file's order must not pick among those.
        rows.sort(key=lambda row: (repr(records[row].label), records[row].texts))
        drawn = rows.pop(int(draw(text, "row") * len(rows)) % len(rows))
        role = roles.certifying if draw(text, "role") < CERTIFYING_SHARE else roles.choosing
        role.append(drawn)
        roles.copies.extend(rows)
    if len(rows_of) < FEWEST_TEXTS or not roles.choosing:
        return roles._replace(choosing=sorted(roles.choosing + roles.certifying), certifying=[])
    return roles
