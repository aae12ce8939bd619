"""The ways in which a file gives a text several labels: a list, `a;b`, or a mark for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from more_itertools import always_iterable

from allennlp_budget.data.column_names import stem_of
from allennlp_budget.data.literals import LONGEST_CELL, literal_in
from allennlp_budget.data.numbers import is_number
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL, label_key, label_of

_YES, _NO = {"1", "true", "yes", "y", "x", "✓", "✔"}, {"0", "false", "no", "n"}
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_SEPARATORS = ";|\n,"
# Unicode keeps these for a program's own use. They stand in for the separators inside a name.
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3"
_HIDE, _SHOW = str.maketrans(_SEPARATORS, _STAND_INS), str.maketrans(_STAND_INS, _SEPARATORS)
_ANY_SEPARATOR = re.compile(f"([{_SEPARATORS}])")
_HASH = re.compile(r"(?<=\w)#(?=\w)")  # Not that of "C#".
_ITEM = r"""'[^']*'|"[^"]*"|-?[\d.]+|True|False"""
# So many pairs of numbers, all rising, are lists and no decimals.
_ENOUGH_PAIRS = 12


class Cells(dict[str, Any]):
    """A label that is spread over several columns."""


class Chosen(list[str]):
    """Labels from among those that the row names. If it is empty, none of them applies."""


def mark_of(value: object) -> str:
    """ "yes", "no", "" for an empty cell, or "other"."""
    text = re.sub(r"^([01])[.,]0+$", r"\1", "" if value is None else str(value).strip().lower())
    return "yes" if text in _YES else "no" if text in _NO else "" if text in _EMPTY else "other"


def are_strays(count: int, total: int) -> bool:
    """Say whether so few values that are no marks are faults, such as a row of totals."""
    return count == 0 or (total > 4 and count <= max(1, total / 50))


def names_in(cells: Cells) -> list[Any] | None:
    """Give the labels of several columns that each hold one, or None if all are empty.

    Numbered columns, such as "Code 1" and "Code 2", share their labels. Otherwise a label gets its
    column's name, since "high" under "urgency" is not "high" under "impact".
    """
    are_alike = len(set(map(stem_of, cells))) == 1
    found = [
        name if are_alike else f"{column}: {name}"
        for column, cell in cells.items()
        for name in map(spelling, always_iterable(cell, base_type=(str, dict)))
        if name
    ]
    return found or None


def spelling(value: Any) -> str | None:
    label = None if value != value else label_of({"label": value})  # NaN is pandas' empty cell.
    return label and re.sub(r"^([-+]?\d+)[.,]00?$", r"\1", " ".join(label.split()))


class LabelSets:
    """It is shown every label, and then settles how they are to be read."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        """`names` are labels for certain, and are never taken apart."""
        self._names: set[str] = set()
        self._most_inside = 0
        """The most separators in one of them."""
        self._keep_whole(names)
        self._values: dict[Hashable, tuple[str, Any]] = {}
        """The first place and value of each kind."""
        self._counts: Counter[Hashable] = Counter()
        self._separator, self._others = "", ""
        self._known: set[str] = set()
        self._is_hot = self._writes_no = self._splits_hashes = False

    def note(self, place: str, value: Any) -> None:
        key: Any = value if type(value) is str else (type(value), repr(value))
        if isinstance(value, dict) and not _is_choices(
            value
        ):  # A regression's targets are all one kind.
            marks = tuple(map(mark_of, value.values()))
            key = (dict,) if "other" in marks else (tuple(value), marks)
        self._values.setdefault(key, (place, value))
        self._counts[key] += 1

    def task(self, given: str | None) -> str | None:
        """The task, if these labels must be read as sets. Otherwise they are plain, or targets."""
        self._keep_whole(self._listed_with_separators())
        self._splits_hashes = given == MULTILABEL and self._has_hashes_between_labels()
        found = [(place, self._opened(value)) for place, value in self._values.values()]
        _check_plain(found)
        lists = [(place, value) for place, value in found if isinstance(value, list)]
        marks = [value for _, value in found if isinstance(value, dict)]
        cells = {value.strip(): place for place, value in found if isinstance(value, str)}
        singles = [value for _, value in found if isinstance(value, int | float)]
        self._is_hot = _are_hot(lists, given)
        self._writes_no = any(mark_of(e) == "no" for own in marks for e in own.values())
        self._choose_separator(cells, {*cells, *map(str, singles)}, given, bool(lists))
        strays = sum(
            self._counts[key]
            for key, (_, value) in self._values.items()
            if isinstance(self._opened(value), dict) and not _are_marks(value, given)
        )
        are_columns = all(isinstance(each, Cells) for each in marks)
        has_marks = bool(marks) and are_strays(strays, self._counts.total() * are_columns)
        has_lists = any(len(own) > 1 or isinstance(own, Chosen) for _, own in lists)
        has_lists |= any(_is_choices(value) for _, value in self._values.values())
        if given != MULTILABEL and not (has_marks or has_lists or self._separator):
            return None
        for place, value in self._values.values():
            with located(place):
                own = self.split(value)
            is_marked = isinstance(value, dict | Chosen) or self._is_hot
            if own is not None and len(own) > 1 and given == CLASSIFICATION:
                raise InputError(
                    f"{place}: a text can have only one label here, but this one has "
                    f"{shown(value if type(value) is str else own)}; for several, train with "
                    "--task multilabel"
                )
            if own is not None and given is None and (len(own) > 1 or (is_marked and not own)):
                given = MULTILABEL
        return given or CLASSIFICATION

    def counted(self) -> tuple[Counter[str], int]:
        """How often each label occurs, and how many rows say which they have."""
        counts, rows = Counter[str](), 0
        for key, (_, value) in self._values.items():
            if (own := self.split(value)) is not None:
                counts.update(dict.fromkeys(own, self._counts[key]))
                rows += self._counts[key]
        return counts, rows

    def split(self, value: Any) -> list[str] | None:
        """None if the row does not say."""
        value = self._opened(value)
        if value is None or value != value:
            return None
        if isinstance(value, dict) or (self._is_hot and isinstance(value, list) and value):
            return self._marked(value if isinstance(value, dict) else dict(enumerate(value)))
        parts = value if isinstance(value, list) else [value]
        if isinstance(value, str):
            parts = value.split(self._separator) if self._separator else parts
            parts = [each.translate(_SHOW) for part in parts for each in self._further(part)]
        return list(dict.fromkeys(filter(None, map(spelling, parts))))

    def _keep_whole(self, names: Iterable[str]) -> None:
        self._names.update(map(label_key, names))
        self._most_inside = max(map(len, map(_ANY_SEPARATOR.findall, self._names)), default=0)

    def _has_hashes_between_labels(self) -> bool:
        """doccano and ATIS write "a#b". Some of those parts must also be labels on their own."""
        cells = [value for _, value in self._values.values() if isinstance(value, str)]
        singles = {*self._names, *map(label_key, cells)}
        parts = (part for cell in cells if _HASH.search(cell) for part in _HASH.split(cell))
        return not singles.isdisjoint(map(label_key, parts))

    def _listed_with_separators(self) -> list[str]:
        """An item of a list is one label, so the same words are one in another row's cell too."""
        values = (self._opened(value) for _, value in self._values.values())
        items = (item for value in values if isinstance(value, list) for item in value)
        return [item for item in items if isinstance(item, str) and _ANY_SEPARATOR.search(item)]

    def _is_name(self, text: str) -> bool:
        return bool(self._names) and label_key(text.translate(_SHOW)) in self._names

    def _opened(self, value: Any) -> Any:
        """The list that a cell holds, or else the cell with stand-ins."""
        own = _as_list(value) if isinstance(value, str) and not self._is_name(value) else value
        if _is_choices(own):
            return list(always_iterable(own["choices"]))
        if (
            self._splits_hashes
            and isinstance(own, str)
            and _HASH.search(own)
            and not self._is_name(own)
        ):
            return _HASH.split(own)
        if not (isinstance(own, str) and self._most_inside):
            return own
        pieces, start = _ANY_SEPARATOR.split(own), 0  # The separators are at the odd places.
        while start < len(pieces):
            ends = range(min(len(pieces), start + 2 * self._most_inside + 1), start + 1, -2)
            end = next((e for e in ends if self._is_name("".join(pieces[start:e]))), start + 1)
            pieces[start:end] = [each.translate(_HIDE) for each in pieces[start:end]]
            start = end + 1
        return "".join(pieces)

    def _marked(self, cells: dict[Any, Any]) -> list[str] | None:
        marks = {name: mark_of(value) for name, value in cells.items()}
        if strange := [name for name, mark in marks.items() if mark == "other"]:
            raise InputError(
                f"{shown(strange[0])} must be 0 or 1 to be a label, not {shown(cells[strange[0]])}"
                "; if these are numbers to predict, give --task regression"
            )
        if self._writes_no and not any(marks.values()):  # Elsewhere a "no" is written out.
            return None
        return [*filter(None, (spelling(name) for name, mark in marks.items() if mark == "yes"))]

    def _further(self, part: str) -> list[str]:
        """People who type labels mix their separators. A label may have one of its own, too."""
        if not self._others or self._is_name(part):
            return [part]
        pieces = [each for each in re.split(f"[{self._others}]", part) if each.strip()]
        return pieces if self._known.issuperset(map(label_key, pieces)) else [part]

    def _choose_separator(
        self, cells: dict[str, str], singles: set[str], task: str | None, has_lists: bool
    ) -> None:
        known = set(map(label_key, singles))
        for separator in (each for each in _SEPARATORS if any(each in cell for cell in cells)):
            if task == MULTILABEL or _separates(separator, cells, known, task):
                self._separator = separator
                break
        if self._separator or task == MULTILABEL:
            pieces = (e for cell in singles for e in cell.split(self._separator or _SEPARATORS))
            self._known = {*map(label_key, pieces), *(e.translate(_HIDE) for e in self._names)}
            self._others = _SEPARATORS if self._separator or has_lists else " "


def _is_choices(value: Any) -> bool:
    """Label Studio's tables write several choices so, and a single one as it is."""
    return isinstance(value, dict) and list(value) == ["choices"]


def _check_plain(labels: list[tuple[str, Any]]) -> None:
    """Stop at a label that is a structure, whose text would otherwise pass for a class."""
    for place, value in labels:
        has_objects = isinstance(value, list) and any(isinstance(each, dict) for each in value)
        if has_objects or (
            isinstance(value, str) and re.match(r"""\s*\{\s*["'].*["']\s*:""", value)
        ):
            raise InputError(
                f"{place}: the label {shown(value)} has fields of its own; name one by its path, "
                "as in --label-column COLUMN.FIELD"
            )


def _separates(separator: str, cells: dict[str, str], known: set[str], task: str | None) -> bool:
    """Whether it stands between labels, and not inside a name such as "Food, drink"."""
    lists = {cell: list(map(label_key, cell.split(separator))) for cell in cells}
    lists = {cell: own for cell, own in lists.items() if len(own) > 1}
    if separator == "," and all(map(is_number, lists)):
        return task is None and _are_numbered_lists(lists, cells, known)
    if any(known.issuperset(own) for own in lists.values()):
        return True
    if separator == ";" and task is None:  # Hardly a name has one, unless as in "R&amp;D".
        return any(all(own[:2]) and not re.search(r"&#?\w+;", e) for e, own in lists.items())
    # The parts of a hierarchy, "Sport|Tennis", each keep their place.
    places = defaultdict(set, {part: {0} for own in lists.values() for part in known & {*own}})
    for own in lists.values():
        for place, part in enumerate(own):
            places[part].add(place)
    moving = sum(len(each) > 1 for each in places.values())
    # Many a name has a comma.
    return task is None and 3 * moving >= len(places) and (separator != "," or moving > 2)


def _are_numbered_lists(
    lists: dict[str, list[str]], places: dict[str, str], known: set[str]
) -> bool:
    """ "0,7" may be the classes 0 and 7. Ratings such as "3,5" all end in the same few digits."""
    lists = {cell: own for cell, own in lists.items() if all(map(str.isdecimal, own))}
    is_known = [known.issuperset(own) for own in lists.values()]
    if all(cell.endswith((",5", ",0")) for cell in lists) or 2 * sum(is_known) <= len(lists):
        return False
    are_rising = all(float(own[0]) < float(own[1]) for own in lists.values())
    has_three = any(len(own) > 2 and len(own[1]) != 3 for own in lists.values())
    if has_three or (are_rising and len(lists) >= _ENOUGH_PAIRS):
        return True
    if all(is_known):
        first = next(iter(lists))
        raise InputError(
            f"{places[first]}: {shown(first)} may be several labels or one number; give --task "
            "multilabel or --task regression"
        )
    return False


def _are_marks(cells: dict[str, Any], task: str | None) -> bool:
    """An object of numbers is a regression's targets, unless those come from several columns."""
    if isinstance(cells, Cells):
        return task is not None or "other" not in map(mark_of, cells.values())
    return bool(cells) and all(isinstance(each, bool) for each in cells.values())


def _are_hot(lists: list[tuple[str, list[Any]]], task: str | None) -> bool:
    """Whether each has a 0 or a 1 for every label, and not the numbers of its own."""
    full = [(place, own) for place, own in lists if own]
    if len({len(own) for _, own in full}) != 1 or len(full[0][1]) < 2:
        return False
    items = [each for _, own in full for each in own]
    if all(isinstance(each, str) and each.strip() in ("0", "1", "0.0", "1.0") for each in items):
        return True
    if not all(isinstance(each, int | float) for each in items):
        return False
    if all(each in (0, 1) for each in items):
        return True
    for place, own in full if task is None else ():
        if len(set(own)) < len(own) or any(each % 1 for each in own):
            raise InputError(
                f"{place}: {shown(own)} is no list of labels; if these are targets, give --task "
                "regression"
            )
    return False


def _as_list(value: str) -> Any:
    """A cell may hold a list as JSON, Python or NumPy writes one."""
    if len(value) >= LONGEST_CELL:
        return value
    text = value.strip()
    if not (text[:1] + text[-1:] in ("[]", "()", "{}") or text == "set()"):
        return value
    if not re.sub(rf"{_ITEM}|\s", "", text[1:-1]):
        text = f"[{', '.join(re.findall(_ITEM, text))}]"
    if _is_choices(found := literal_in(text)):
        return found
    if isinstance(found, list | tuple | set):
        return sorted(found, key=str) if isinstance(found, set) else list(found)
    return text[1:-1].split(",") if re.fullmatch(r"\[[^][]*\]", text) else value
