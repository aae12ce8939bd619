"""What was left out or mended in a file, so that nothing happens to a row silently."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from allennlp_budget.schema.rows import Row


class Notes:
    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, int] = {}

    def add(self, what: str, number: int) -> None:
        self._counts[what] += 1
        self._firsts.setdefault(what, number)

    def lines(self) -> list[str]:
        return [
            f"{what}: {count:,}, the first at {self.unit} {self._firsts[what]}"
            for what, count in self._counts.items()
        ]


Numbered = Iterator[tuple[int, Row]]
"""A file's rows with their line numbers, not yet checked."""
Format = Callable[[Path, Notes], Numbered]
