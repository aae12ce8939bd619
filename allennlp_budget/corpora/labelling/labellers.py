"""What a labeller is, and the one that is a Python function."""

import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Protocol

from more_itertools import chunked

from allennlp_budget.errors import InputError, shown

Answer = str | int | float | bool | None
"""A label. None means that the labeller gave none."""
Function = Callable[[list[str]], Iterable[Any]]

_TEXTS_IN_A_CALL = 32


class Labeller(Protocol):
    @property
    def name(self) -> str:
        """It changes if the answers would."""

    def answer(self, texts: Sequence[str], keep: Callable[[int, Answer], None]) -> None:
        """Give `keep` each text's place and its answer, as they come and in any order."""


class FunctionLabeller:
    """Calls a function with a few texts at a time. A label that it yields is kept at once."""

    def __init__(self, function: Function, name: str | None = None) -> None:
        if not callable(function):
            raise InputError(
                f"the labeller must be a function of a list of texts, not {shown(function)}"
            )
        self._function = function
        self.name = name or f"the function {getattr(function, '__name__', type(function).__name__)}"

    def answer(self, texts: Sequence[str], keep: Callable[[int, Answer], None]) -> None:
        for places in chunked(range(len(texts)), _TEXTS_IN_A_CALL):
            labels = self._labels_for([texts[place] for place in places])
            for place in places:
                if (label := next(labels, self)) is self:
                    raise InputError(f"{self.name} gave fewer labels than its {len(places)} texts")
                keep(place, _plain(label, self.name))
            if next(labels, self) is not self:
                raise InputError(f"{self.name} gave more labels than its {len(places)} texts")

    def _labels_for(self, texts: list[str]) -> Iterator[Any]:
        count = len(texts)
        labels = self._function(texts)
        is_list = isinstance(labels, Iterable) and not isinstance(labels, str | dict)
        if not is_list or (isinstance(labels, Sized) and len(labels) != count):
            raise InputError(
                f"{self.name} must give a list with a label for each of its {count} texts, not "
                f"{shown(labels)}"
            )
        return iter(labels)


def _plain(label: Any, name: str) -> Answer:
    """Give a label as JSON would hold it. NumPy's and pandas' kinds become Python's."""
    label = label.item() if getattr(label, "shape", None) == () else label
    if isinstance(label, str):
        return str.__str__(label) if label.strip() else None
    if label is None or isinstance(label, bool):
        return label
    if isinstance(label, Real):
        return (
            int(label) if isinstance(label, Integral) else None if label != label else float(label)
        )
    raise InputError(f"{name} must give one string, number or None for a text, not {shown(label)}")


def function_in(place: str) -> FunctionLabeller:
    """Load `FILE.py:NAME`. The file can import those beside it."""
    file, _, name = place.rpartition(":")
    path = Path(file).expanduser()
    spec = importlib.util.spec_from_file_location(f"_labeller_{path.stem}", path)
    if not (name and path.is_file() and spec and spec.loader):
        raise InputError(f"--function needs FILE.py:NAME of a file that exists, not {shown(place)}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))
    with_cause = f"{place}: the labeller"
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{with_cause} could not be loaded: {error!r}") from None
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{file} has no function {shown(name)}")
    return FunctionLabeller(function, f"the function {name}")
