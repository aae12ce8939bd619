"""Holding out validation texts."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from allennlp_budget.schema.records import Record, texts_of

_SHARE = 0.1
_MOST = 2000
_RATING_BANDS = 10


def split(records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Training and validation records. The split does not depend on the rows' order.

    Each class gives the same share, but always keeps a text for training. Copies of a text,
    whatever their case, spacing and punctuation, stay on one side.
    """
    copies = defaultdict(list)
    for record in records:
        text = "\n".join(texts_of(record)).casefold()
        copies[re.sub(r"[\W_]+", "", text) or text].append(record)
    generator = random.Random(seed)
    groups = [sorted(copies[key], key=repr) for key in sorted(copies)]
    generator.shuffle(groups)

    share, owed = min(_SHARE, _MOST / len(records)), 0.0
    train: list[Record] = []
    valid: list[Record] = []
    for stratum in _strata(groups):
        # What small classes round away is carried on, so that they are sampled too.
        owed += share * sum(map(len, stratum))
        trained = {repr(record.get("label")) for record in stratum[0]}
        train += stratum[0]
        for group in stratum[1:]:
            labels = {repr(each["label"]) for each in group if isinstance(each.get("label"), str)}
            if len(group) <= owed + 0.5 and labels <= trained:
                valid += group
                owed -= len(group)
            else:
                train += group
                trained |= labels
        owed = min(owed, 1)
    generator.shuffle(train)
    return train, valid


def _strata(groups: list[list[Record]]) -> list[list[list[Record]]]:
    by_label = defaultdict(list)
    if "label" not in groups[0][0]:
        return [groups]
    if isinstance(groups[0][0]["label"], str):
        for group in groups:
            by_label[group[0]["label"]].append(group)
        return [by_label[label] for label in sorted(by_label)]
    order = sorted(range(len(groups)), key=lambda row: sorted(groups[row][0]["label"].items()))
    bands = {row: place * _RATING_BANDS // len(order) for place, row in enumerate(order)}
    for row, group in enumerate(groups):
        by_label[bands[row]].append(group)
    return [by_label[band] for band in sorted(by_label)]
