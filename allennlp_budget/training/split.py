"""Which texts train, and which validate."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task

_SHARE = 0.1
_MOST = 2000
_FEW = 1000


@dataclass(frozen=True)
class Parts:
    train: Sequence[Record]
    valid: Sequence[Record]
    unlabelled: Sequence[Record] = ()
    is_cross_validated: bool = False
    """Then `train` has the texts of `valid` too, and training does not validate on them."""


def parts_of(task: Task, records: Sequence[Record], seed: int, has_join: bool) -> Parts:
    """A tenth of a few texts would teach more than it could tell, if folds can tell instead."""
    train, valid = split(task, records, seed)
    if has_join and task.has_classes and not task.pairs and len(records) <= _FEW:
        return Parts([*train, *valid], valid, is_cross_validated=True)
    return Parts(train, valid)


def split(task: Task, records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Training and validation records. The split does not depend on the rows' order.

    Each class gives the same share, but always keeps a text for training. Copies of a text,
    whatever their case, spacing and punctuation, stay on one side.
    """
    copies = defaultdict(list)
    for record in records:
        text = "\n".join(record.texts).casefold()
        copies[re.sub(r"[\W_]+", "", text) or text].append(record)
    generator = random.Random(seed)
    groups = [sorted(copies[key], key=repr) for key in sorted(copies)]
    generator.shuffle(groups)
    strata = defaultdict(list)
    for key, group in zip(task.strata([each[0].label for each in groups]), groups, strict=True):
        strata[key].append(group)

    def classes_in(group: list[Record]) -> set[str]:
        return {each for record in group for each in task.classes_of(record.label)}

    share, owed = min(_SHARE, _MOST / len(records)), 0.0
    train: list[Record] = []
    valid: list[Record] = []
    trained = {name for first, *_ in strata.values() for name in classes_in(first)}
    for first, *others in map(strata.__getitem__, sorted(strata)):
        # What small classes round away is carried on, so that they are sampled too.
        owed += share * sum(map(len, [first, *others]))
        train += first
        for group in others:
            if len(group) <= owed + 0.5 and classes_in(group) <= trained:
                valid += group
                owed -= len(group)
            else:
                train += group
                trained |= classes_in(group)
        owed = min(owed, 1)
    generator.shuffle(train)
    return train, valid
