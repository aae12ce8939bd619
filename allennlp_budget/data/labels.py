"""A file's labels: which task they are for, and which spellings are the same label."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from allennlp_budget.data.label_sets import Cells, LabelSets, spelling
from allennlp_budget.data.numbers import decimal_mark, is_number, with_point
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.labels import (
    CLASSIFICATION,
    MULTILABEL,
    REGRESSION,
    Label,
    label_key,
    targets_of,
)

_MOST_RATINGS = 12
_MISSING_NUMBERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"}


class Labels:
    """Built from one pass over all the labels, as each one's place and value.

    If they `are_codes`, numbers are classes however many there are. `known` labels stay whole.
    """

    def __init__(
        self,
        found: Iterable[tuple[str, Any]],
        task: str | None,
        are_codes: bool = False,
        known: Iterable[str] = (),
    ) -> None:
        counts: Counter[str] = Counter()
        places: dict[str, str] = {}
        has_targets, cells, sets = 0, set[str](), LabelSets(known)
        for place, value in found:
            if task != REGRESSION:
                sets.note(place, value)
            value = _only(value)
            if isinstance(value, dict | list):
                has_targets += 1
                if isinstance(value, Cells):
                    cells.update(each for each in value.values() if type(each) is str)
                continue
            with located(place):
                label = spelling(value)
            if label is not None:
                counts[label] += 1
                places.setdefault(label, place)

        self._missing = _missing_among(counts)
        counts = Counter({name: n for name, n in counts.items() if name not in self._missing})
        self.count = has_targets + counts.total()
        of_sets = None if task == REGRESSION else sets.task(task)
        self._sets = sets if of_sets else None
        if of_sets:
            counts, rows = sets.counted()
            self.count = rows if counts else 0
        is_measured = not are_codes and (has_targets or _is_measured(counts))
        self.task = of_sets or task or (REGRESSION if is_measured else CLASSIFICATION)
        self._mark = "."
        self._usual: dict[str, str] = {}
        if self.task == REGRESSION:
            with located(next((places[label] for label in counts if "," in label), "")):
                self._mark = decimal_mark([*counts, *sorted(cells)])
            return
        spellings = defaultdict(list)
        for label, _ in counts.most_common():
            spellings[label_key(label)].append(label)
        self._by_key = {key: same[0] for key, same in spellings.items()}
        self._usual = {each: same[0] for same in spellings.values() for each in same}

    @property
    def names(self) -> list[str]:
        """A regression has none."""
        return list(self._usual)

    def usual(self, name: Any) -> str:
        """The spelling of a label that a row's probabilities name. It may be no row's likeliest."""
        if name in self._usual:
            return self._usual[name]
        if not (label := spelling(name)):
            raise InputError(f"a probability needs a label, not {shown(name)}")
        return self._usual.setdefault(name, self._by_key.setdefault(label_key(label), label))

    def clean(self, value: Any) -> tuple[Label | None, bool]:
        """The label, or None if the row does not say; and whether its spelling was changed."""
        if self.task != REGRESSION:
            if self._sets is None:
                parts = [*filter(None, [spelling(_only(value))])] or None
            else:
                parts = self._sets.split(value)
            if parts is None or (len(parts) == 1 and parts[0] in self._missing):
                return None, False
            usual = [self._usual.get(each, each) for each in parts]
            if self.task == MULTILABEL:
                return tuple(sorted(set(usual))), usual != parts
            return next(iter(usual), None), usual != parts
        value = _only(value)
        if isinstance(value, Cells):  # Without one of its targets, a row has no label.
            value = {name: self._number(each) for name, each in value.items()}
            return (None if None in value.values() else targets_of({"label": value})), False
        return targets_of({"label": self._number(value)}), False

    def _number(self, value: Any) -> Any:
        if not isinstance(value, str):
            return None if value != value else value
        is_missing = not value.strip() or value.strip().lower() in _MISSING_NUMBERS
        return None if is_missing else with_point(value, self._mark)


def _missing_among(labels: Collection[str]) -> set[str]:
    """Beside numbers or truth values, "NA" is an empty cell. Beside words it may be a class."""
    found = {each for each in labels if each.lower() in _MISSING_NUMBERS}
    others = [each.lower() for each in labels if each not in found]
    if others[1:] and all(each in ("true", "false") or is_number(each) for each in others):
        return found
    return {each for each in found if each in ("#N/A", "<NA>")}


def _only(value: Any) -> Any:
    return (value[0] if value else None) if isinstance(value, list) and len(value) < 2 else value


def _is_measured(counts: Counter[str]) -> bool:
    """Numbers are classes if they are few, or whole and often repeated."""
    present = [label for label in counts if label.lower() not in _MISSING_NUMBERS]
    numbers = list(filter(is_number, present))
    # A stray word among measurements should be named as a fault, and not make them all classes.
    if not numbers or len(numbers) < 0.8 * len(present):
        return False
    are_scattered = len(numbers) > counts.total() / 3
    if all(re.fullmatch(r"[-+]?\d+", label) for label in numbers):
        return len(numbers) > 2 * _MOST_RATINGS and are_scattered
    return len(numbers) > _MOST_RATINGS or are_scattered
