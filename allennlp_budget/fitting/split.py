"""Which texts train, and which validate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from allennlp_budget.core.fingerprints import SeenTexts, draw, fingerprint
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.promises.roles import FEWEST_TEXTS
from allennlp_budget.evaluation.seen import check_enough_new, new_rows
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task

_ONE_IN = 10
_MOST_CROSS_VALIDATED = 1000
# A text that is this share of all the rows is too common for a model to go without.
_TOO_COMMON = 0.01

Copies = list[Record]
"""The rows that have one text."""


@dataclass(frozen=True)
class Parts:
    """The rows of one training, by what they are for."""

    train: Sequence[Record]
    valid: Sequence[Record]
    unlabelled: Sequence[Record] = ()
    is_cross_validated: bool = False
    """Then `train` has the texts of `valid` too, and training does not validate on them."""


def check_trainable(task: Task, records: Sequence[Record], name: str) -> None:
    """Refuse labels from which nothing can be learned. `name` is that of their data."""
    if len({repr(record.label) for record in records}) < 2:
        raise InputError(
            f"{name}: every text has the label {shown(records[0].label)}, and training needs "
            "at least two different ones"
        )
    if task.has_classes and len(task.names) > max(50, 0.9 * len(records)):
        raise InputError(
            f"{name}: {len(records):,} texts have {len(task.names):,} different labels, which is "
            "too many to learn; check --label-column and --task"
        )


def parts_of(task: Task, records: Sequence[Record], seed: int, has_folds: bool) -> Parts:
    """Split the records, unless they are so few that all should train and folds can judge them."""
    train, valid = split(task, records, seed)
    if has_folds and task.has_classes and not task.pairs and len(records) <= _MOST_CROSS_VALIDATED:
        return Parts([*train, *valid], valid, is_cross_validated=True)
    return Parts(train, valid)


def parts_given(train: Sequence[Record], valid: Sequence[Record]) -> Parts:
    """Refuse validation texts that are little more than copies of the training texts."""
    new = new_rows(valid, SeenTexts.of(fingerprint(record.texts) for record in train))
    check_enough_new(len(new), len(valid) - len(new))
    return Parts(train, valid)


def split(task: Task, records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Give the training rows and the validation rows, which are about a tenth.

    A text's side depends on the text and the seed alone, so it stays as rows are added or moved.
    No label has a say. The validation texts are then a fair sample of the traffic, and show how
    often it has a label that training lacks.

    A text with ten times the usual number of copies, such as "[deleted]", is traffic too. If it
    trains, a tenth of its rows validate as seen texts, which can count only against a promise.
    """
    by_draw: defaultdict[float, Copies] = defaultdict(list)
    for record in records:
        by_draw[draw(fingerprint(record.texts), f"split {seed}")].append(record)
    many_copies = _ONE_IN * median(map(len, by_draw.values()))
    too_many_copies = max(many_copies, _TOO_COMMON * len(records))
    trained: list[Copies] = []
    held_out: list[Copies] = []
    for number, copies in sorted(by_draw.items()):
        is_held_out = number < 1 / _ONE_IN and len(copies) < too_many_copies
        side = held_out if is_held_out else trained
        if len(copies) > 1:
            copies.sort(key=lambda record: (repr(record.label), repr(record)))
        side.append(copies)
    if len(held_out) < FEWEST_TEXTS:
        trained, held_out = _for_few_texts(task, trained, held_out)

    train: list[Record] = []
    valid = [record for copies in held_out for record in copies]
    for copies in trained:
        for place, record in enumerate(copies):
            is_lent = len(copies) >= many_copies and place % _ONE_IN == _ONE_IN // 2
            side_of_row = valid if is_lent else train
            side_of_row.append(record)
    return train, valid


def _for_few_texts(
    task: Task, trained: list[Copies], held_out: list[Copies]
) -> tuple[list[Copies], list[Copies]]:
    """Move texts so that every label trains, and one text at least validates.

    That makes the validation texts an unfair sample, but so few certify nothing anyway.
    """

    def classes_in(texts: Sequence[Copies]) -> set[str]:
        return {name for copies in texts for row in copies for name in task.classes_of(row.label)}

    known = classes_in(trained)
    kept: list[Copies] = []
    for copies in held_out:
        if trained and classes_in([copies]) <= known:
            kept.append(copies)
        else:
            trained = [*trained, copies]
            known |= classes_in([copies])
    for place, copies in enumerate(trained):
        if kept or len(trained) < _ONE_IN // 2:
            break
        others = trained[:place] + trained[place + 1 :]
        if classes_in(others) == known:
            return others, [copies]
    return trained, kept
