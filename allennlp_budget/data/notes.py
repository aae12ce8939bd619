"""What was left out or mended in a file, so that nothing happens to a row silently."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from pathlib import Path

from allennlp_budget.schema.rows import Row


class NumberInShard(int):
    """A row's number in one file of several. In a message it reads "3 of part-1.jsonl"."""

    shard: str

    def __new__(cls, number: int, shard: str) -> "NumberInShard":
        made = super().__new__(cls, number)
        made.shard = shard
        return made

    def __format__(self, _: str) -> str:
        return f"{int(self)} of {self.shard}"


class Notes:
    def __init__(self, unit: str = "line", remarks: Sequence[str] = ()) -> None:
        """`remarks` are about the whole file."""
        self.unit = unit
        self._remarks = remarks
        self._shard: str | None = None
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, int] = {}

    def add(self, what: str, number: int) -> None:
        self._counts[what] += 1
        if what not in self._firsts:
            self._firsts[what] = (
                number if self._shard is None else NumberInShard(number, self._shard)
            )

    def of_shard(self, shard: str) -> "Notes":
        """Give the same notes, for the rows of one file among several."""
        shared = copy(self)
        shared._shard = shard
        return shared

    def lines(self) -> list[str]:
        return list(self._remarks) + [
            f"{what}: {count:,}, the first at {self.unit} {self._firsts[what]}"
            for what, count in self._counts.items()
        ]


Numbered = Iterator[tuple[int, Row]]
"""A file's rows with their line numbers, not yet checked."""
Format = Callable[[Path, Notes], Numbered]
