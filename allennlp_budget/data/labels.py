"""A file's labels: which task they are for, and which spellings are the same label."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from allennlp_budget.data.numbers import decimal_mark, is_number, with_point
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.labels import (
    CLASSIFICATION,
    REGRESSION,
    Targets,
    label_key,
    label_of,
    targets_of,
)

_MOST_RATINGS = 12
_MISSING_NUMBERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"}
_LIST = re.compile(r"\[.+,.+\]")


class Cells(dict[str, Any]):
    """A label that is spread over several columns."""


class Labels:
    """Built from one pass over all the labels, as each one's place and value."""

    def __init__(self, found: Iterable[tuple[str, Any]], task: str | None) -> None:
        counts: Counter[str] = Counter()
        places: dict[str, str] = {}
        has_targets, cells = 0, set[str]()
        for place, value in found:
            value = _only(value)
            if isinstance(value, dict) or (isinstance(value, list) and task == REGRESSION):
                has_targets += 1
                cells.update(
                    e
                    for e in (value.values() if isinstance(value, Cells) else ())
                    if type(e) is str
                )
                continue
            with located(place):
                label = _spelling(value)
            if label is not None:
                counts[label] += 1
                places.setdefault(label, place)
        self._missing = _missing_among(counts)
        counts = Counter({name: n for name, n in counts.items() if name not in self._missing})
        self.count = has_targets + counts.total()
        if task is None:
            _check_numbered_lists(places)
        self.task = task or (REGRESSION if has_targets or _is_measured(counts) else CLASSIFICATION)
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
        for label, place in places.items():
            parts = [label_key(part) for part in re.split("[,;|]", label)]
            if _LIST.fullmatch(label) or (
                len(parts) > 1 and set(parts) <= set(spellings) and not is_number(label)
            ):
                raise InputError(f"{place}: {_several(label)}")

    def usual(self, name: Any) -> str:
        """The spelling of a label that a row's probabilities name. It may be no row's likeliest."""
        if name in self._usual:
            return self._usual[name]
        if not (label := _spelling(name)):
            raise InputError(f"a probability needs a label, not {shown(name)}")
        return self._usual.setdefault(name, self._by_key.setdefault(label_key(label), label))

    def clean(self, value: Any) -> tuple[str | Targets | None, bool]:
        """The label, or None if there is none; and whether its spelling was changed."""
        value = _only(value)
        if self.task == CLASSIFICATION:
            label = _spelling(value)
            label = None if label in self._missing else label
            usual = self._usual.get(label or "", label)
            return usual, usual != label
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


def _spelling(value: Any) -> str | None:
    if isinstance(value, list):
        raise InputError(_several(value))
    label = None if value != value else label_of({"label": value})  # NaN is pandas' empty cell.
    return label and re.sub(r"^([-+]?\d+)[.,]00?$", r"\1", " ".join(label.split()))


def _check_numbered_lists(places: dict[str, str]) -> None:
    """ "0,7" may be the classes 0 and 7. Ratings such as "3,5" all end in the same few digits."""
    lists = [label for label in places if re.fullmatch(r"\d+(,\d+)+", label)]
    parts = {part for label in lists for part in label.split(",")}
    if lists and parts <= set(places) and not all(label.endswith((",5", ",0")) for label in lists):
        raise InputError(
            f"{places[lists[0]]}: {_several(lists[0])}; if that is one number, give --task"
        )


def _several(labels: object) -> str:
    return f"a text can have only one label, but this one has {shown(labels)}"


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
