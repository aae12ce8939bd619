"""Which columns hold the text, the label and the id."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from allennlp_budget.data import column_names as known
from allennlp_budget.data.chats import ASSISTANT, USER, is_chat
from allennlp_budget.data.label_sets import are_strays, mark_of
from allennlp_budget.data.numbers import is_number
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.paths import as_columns
from allennlp_budget.data.probs import NAME, looks_like_probs
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import MULTILABEL, REGRESSION
from allennlp_budget.schema.rows import Row

# A run of letters, or two characters of a script without spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|\S*[^\W\d_]\S*")


@dataclass(frozen=True)
class Columns:
    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """Several each mark a label, or are a regression's targets."""
    id: str | None = None
    is_pair: bool = False
    probs: str | None = None
    """The column of a teacher's probabilities. It may be the label's too."""
    weight: str | None = None
    labels_are_names: bool = False
    """Whether each of several label columns holds a label, and not a mark or a number."""
    remarks: tuple[str, ...] = ()
    """Of other columns that would have done."""

    @property
    def label(self) -> str | None:
        """The only one."""
        return self.labels[0] if len(self.labels) == 1 else None


@dataclass(frozen=True)
class _Profile:
    name: str
    values: list[str]
    is_nested: bool

    @property
    def is_varied(self) -> bool:
        return len(set(self.values)) > max(1, len(self.values) / 2) or len(self.values) == 1

    @property
    def is_numeric(self) -> bool:
        return all(map(is_number, self.values))

    @property
    def words(self) -> float:
        return fmean(len(_WORD.findall(value[:300])) for value in self.values[:300])

    @property
    def is_prose(self) -> bool:
        return self.words >= (2.5 if self.is_varied else 6)

    @property
    def has_marks(self) -> bool:
        """Whether it says only yes and no. A rare label's may say nothing in a sample."""
        others = sum(mark_of(value) == "other" for value in self.values)
        return are_strays(others, len(self.values))

    @property
    def is_free_text(self) -> bool:
        return bool(self.values) and self.is_varied and self.is_prose and not self.is_nested

    @property
    def has_classes(self) -> bool:
        """Whether it has a few short values, which repeat."""
        return len(set(self.values)) > 1 and not self.is_varied and not self.is_prose

    @property
    def has_names(self) -> bool:
        """Whether most of its values are neither marks nor numbers."""
        names = [each for each in self.values if mark_of(each) == "other" and not is_number(each)]
        return 2 * len(names) > len(self.values)

    @property
    def is_counter(self) -> bool:
        if len(self.values) < 3 or not all(v.isdecimal() and len(v) < 20 for v in self.values):
            return False
        numbers = list(map(int, self.values))
        return numbers == sorted(set(numbers))


def choose_columns(rows: Sequence[Row], options: ReadOptions, wants_label: bool) -> Columns:
    """Go by the user's choice, then by names, then by content. Stop where two would do."""
    sample = as_columns(rows, options.mentioned)
    names = list(dict.fromkeys(name for row in sample for name in row))
    profiles = [_profile(name, [row.get(name) for row in sample]) for name in names]
    options = _with_remembered(options, names, wants_label)
    options = _with_chat_roles(options, rows, names, wants_label)
    labels = list(
        dict.fromkeys(e for name in options.label_columns for e in _all_named(name, names))
    )
    remarks = []
    label = labels[0] if labels else None
    by_plain = {known.plain_name(name): name for name in names}
    probs = _probs(profiles, label, options.task) if wants_label else None
    weight = None if options.weight_column is None else _named(options.weight_column, names)
    if weight in labels:
        raise InputError(f"the column {shown(weight)} cannot be both the weight and the label")
    profiles = [each for each in profiles if each.name not in (probs, weight)]
    pair = next((p for p in known.PAIR_NAMES if set(p) <= set(by_plain)), None)
    is_pair = bool(pair) and not options.text_columns and "text" not in by_plain
    if options.text_columns:
        texts = [_named(name, names) for name in options.text_columns]
    elif pair and is_pair:
        texts = [by_plain[name] for name in pair]
    else:
        texts = _texts([each for each in profiles if each.name not in labels], names)
        rivals = [e.name for e in profiles if e.name not in (*texts, *labels) and e.is_free_text]
        if rivals and "text" not in by_plain:
            remarks.append(
                f"other columns of prose are not read: {_listed(rivals)}; see --text-column"
            )
    if both := [name for name in labels if name in texts]:
        raise InputError(f"the column {shown(both[0])} cannot be both the text and the label")
    others = [each for each in profiles if each.name not in texts]
    ids = [each.name for each in others if known.is_id_name(each.name) and each.is_varied]
    if label is None and wants_label:
        unused = [each for each in others if each.name not in ids]
        possible = [each for each in unused if each.values]
        if probs in names:  # Beside them, only its name makes a column the label.
            possible = _best_named(possible, known.LABEL_NAMES[:2])
        marked = [] if probs in names or options.task == REGRESSION else _marked(unused)
        labels = _labels(possible, marked, options.task)
        rivals = [e.name for e in possible if e.name not in labels and e.has_classes]
        if labels and rivals and "label" not in by_plain:
            remarks.append(
                f"other columns could be the label: {_listed(rivals)}; see --label-column"
            )
        labels = labels or [name for name in names if name == probs]
    id_name = by_plain.get("id") or next(iter(ids), None)
    if not any(id_name in row for row in rows):  # A nested id is something else's.
        id_name = None
    chosen = [each for each in profiles if each.name in labels and each.values]
    are_names = len(labels) > 1 and options.task != REGRESSION and any(e.has_names for e in chosen)
    return Columns(
        tuple(texts), tuple(labels), id_name, is_pair, probs, weight, are_names, tuple(remarks)
    )


def _with_chat_roles(
    options: ReadOptions, rows: Sequence[Row], names: list[str], wants_label: bool
) -> ReadOptions:
    """In a chat the user's turn is the text, and the assistant's is the label."""
    chats = [key for key in rows[0] if is_chat(rows[0][key])]
    if len(chats) != 1 or "text" in names:
        return options
    is_answer = wants_label and not any(known.rank_of(e, known.LABEL_NAMES) == 0 for e in names)
    return replace(
        options,
        text_columns=options.text_columns or (f"{chats[0]}.{USER}",),
        label_columns=options.label_columns or (f"{chats[0]}.{ASSISTANT}",) * is_answer,
    )


def _with_remembered(options: ReadOptions, names: list[str], wants_label: bool) -> ReadOptions:
    plain = Counter(map(known.plain_name, names))

    def present(own: tuple[str, ...]) -> tuple[str, ...]:
        is_there = all(name in names or plain[known.plain_name(name)] == 1 for name in own)
        return own if is_there and not set(own) & set(options.columns) else ()

    texts, labels = options.remembered.texts, options.remembered.labels if wants_label else ()
    return replace(
        options,
        text_columns=options.text_columns or present(texts),
        label_columns=options.label_columns or present(labels),
    )


def _probs(profiles: list[_Profile], label: str | None, task: str | None) -> str | None:
    """The column that has our own name for them. Among classes, so is a label's that holds them."""
    for each in profiles if task != REGRESSION else ():
        is_label = each.name == (label or "label") and task is not None
        is_named = known.plain_name(each.name) == NAME and label in (None, each.name)
        if (is_label or is_named) and each.values and all(map(looks_like_probs, each.values)):
            return each.name
    # JSON rows that lie past the sample may have them.
    may_come = task != REGRESSION and label is None and all(e.name != NAME for e in profiles)
    return NAME if may_come else None


def _profile(name: str, values: list[object]) -> _Profile:
    cells = [str(each).strip() for each in values if each is not None]
    return _Profile(name, list(filter(None, cells)), any(type(e) in (list, dict) for e in values))


def _all_named(wanted: str, names: list[str]) -> list[str]:
    """A name that the header repeats, as Jira's "Labels", stands for all those columns."""
    repeats = [name for name in names if _without_place(name) == wanted]
    return repeats if repeats and wanted not in names else [_named(wanted, names)]


def _without_place(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name)


def _named(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    found = [name for name in names if known.plain_name(name) == known.plain_name(wanted)]
    if len(found) == 1:
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"there is no column {shown(wanted)}; the columns are {_listed(names)}")


def _texts(profiles: list[_Profile], names: list[str]) -> list[str]:
    surest = [each for each in profiles if known.plain_name(each.name) == "text"]
    if len(surest) == 1:
        return [surest[0].name]
    worded = [each for each in profiles if each.values and not each.is_numeric]
    worded = [each for each in worded if not each.is_nested] or worded
    worded = [each for each in worded if not known.is_id_name(each.name)] or worded
    has_header = names != [str(place) for place in range(1, len(names) + 1)]
    free = [each for each in worded if each.is_varied]
    has_parts = not has_header and len(free) == len(names) - 1 > 1
    if has_parts and profiles[0].is_numeric and not profiles[0].is_counter:
        return [each.name for each in free]  # Zhang's layout: a class number, then the text.
    found = (
        surest
        or [each for each in worded if each.is_prose and not known.is_id_name(each.name)]
        or _best_named(free or worded, known.TEXT_NAMES)
        or [each for each in free if known.rank_of(each.name, known.LABEL_NAMES) is None]
        or (profiles if len(names) == 1 else [])
        or [e for e in worded or profiles * (len(profiles) == 1) if not known.is_label_name(e.name)]
    )
    if len(found) > 1 and len(named := _best_named(found, known.TEXT_NAMES)) == 1:
        # A name decides, unless another column has far more to say.
        found = named if all(each.words <= 2 * named[0].words for each in found) else found
    if len(found) == 1:
        return [found[0].name]
    if not found:
        raise InputError(
            f"there is no text column among {_listed(names)}; if one is, give --text-column"
        )
    raise InputError(
        f"the text could be in any of {_listed([each.name for each in found])}; choose with "
        "--text-column, which can be repeated"
    )


def _marked(profiles: list[_Profile]) -> list[str]:
    """Columns that could each mark a label."""
    found = [each for each in profiles if each.has_marks and not each.is_nested]
    filled = [each for each in found if each.values]
    writes_no = any(mark_of(value) == "no" for each in filled for value in set(each.values))
    return [each.name for each in (filled if writes_no else found)] if filled[1:] else []


def _labels(profiles: list[_Profile], marked: list[str], task: str | None) -> list[str]:
    """Only a whole name such as "label" or "category" decides among several that would do."""
    possible = [each for each in profiles if not each.is_counter and not each.is_prose]
    repeating = [each for each in possible if each.has_classes]
    named = _best_named(profiles, known.LABEL_NAMES)
    # A nested field's own name counts as a whole one: "meta.label".
    ranks = [known.rank_of(each.name.rpartition(".")[2], known.LABEL_NAMES) for each in named]
    is_decided = 0 in ranks or 2 in ranks
    found = named if is_decided else [e for e in profiles if e in named or e in repeating]
    found = [each for each in found if len(set(each.values)) > 1] or found or possible
    names = [each.name for each in found]
    is_unnamed = all(each.name in marked for each in named)
    are_all_marked = (set(names) <= set(marked) and len(names) > 1) or not (named or repeating)
    if marked and ((task == MULTILABEL and is_unnamed) or are_all_marked):
        return marked
    # "Code 2" goes with "Code 1", however few rows have it.
    stems = {known.stem_of(name) for name in names} - {""}
    if not is_decided:
        names = [e.name for e in profiles if e.name in names or known.stem_of(e.name) in stems]
    if len(names) > 1:
        choices = list(dict.fromkeys(map(_without_place, names)))
        raise InputError(
            f"the label could be in any of {_listed(choices)}; choose with --label-column, which "
            "can be repeated for several labels or targets"
        )
    return names


def _best_named(profiles: list[_Profile], groups: tuple[set[str], ...]) -> list[_Profile]:
    ranks = [known.rank_of(each.name, groups) for each in profiles]
    best = min((rank for rank in ranks if rank is not None), default=-1)
    return [each for each, rank in zip(profiles, ranks, strict=True) if rank == best]


def _listed(names: list[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", ..." if len(names) > 20 else "")
