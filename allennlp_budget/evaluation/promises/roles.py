"""Which validation texts choose, and which certify."""

import hashlib
from collections.abc import Sequence

from allennlp_budget.inference.abstention import CERTIFYING_SHARE
from allennlp_budget.schema.records import Record

_FEWEST = 30  # Two thirds of so few could promise no less than 14 points.


def are_certifying(records: Sequence[Record]) -> list[bool]:
    """It goes by the text alone, so `train` and `export` agree, and copies stay together."""
    found = [_draw(each) < CERTIFYING_SHARE for each in records]
    return [False] * len(found) if len(found) < _FEWEST or all(found) else found


def by_role(records: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """The choosing texts, and the certifying ones."""
    roles = list(zip(records, are_certifying(records), strict=True))
    return [each for each, own in roles if not own], [each for each, own in roles if own]


def _draw(record: Record) -> float:
    text = " ".join(" ".join(record.texts).casefold().split()).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=4).digest(), "big") / 2**32
