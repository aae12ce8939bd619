"""What `filter` needs of a shard, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.corpora.scoring import Scores
from allennlp_budget.data.columns import Columns
from allennlp_budget.data.layout import texts_in
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, Row, check_text_size

Mask = NDArray[np.bool_]


class BadRow(NamedTuple):
    line: int
    """Or its row, in Parquet."""
    error: str
    row: str | None
    """As it was. None stands for all the rest of a file that could not be read on."""


@dataclass
class Chunk:
    """Some of a shard's rows, in order."""

    rows: Any = field(default_factory=list)
    """The good ones, in the form that their format writes them from."""
    texts: list[str] = field(default_factory=list)
    """Theirs. A pair's two sides come in turn."""
    bad: list[BadRow] = field(default_factory=list)
    are_given: Mask | bool = True
    """Under `min_recall`, which of the good rows are given the label."""
    position: int = 0
    """How many of the file's bytes have been read, for the progress bar."""


Write = Callable[[Chunk, Mask, Scores], None]
"""Writes the chosen rows of a chunk, each with its score."""


class Shard(ABC):
    """A file that is read a chunk at a time, and written again in its own format."""

    def __init__(self, path: Path, options: ReadOptions, score_field: str) -> None:
        self.path = path
        self.options = options
        self.score_field = score_field

    def check(self) -> None:  # noqa: B027
        """Raise `InputError` if none of it can be read."""

    @abstractmethod
    def sample(self) -> list[Row]:
        """Give its first good rows, from which the columns are chosen."""

    @abstractmethod
    def chunks(self, columns: Columns) -> Iterator[Chunk]:
        """Give every row once, as good or as bad. A damaged file ends with one more bad row."""

    @abstractmethod
    def writing(self, path: Path) -> AbstractContextManager[Write]:
        """Open a file of the same format, compression and columns, and the score's."""

    def texts_of(self, row: Row, columns: Columns) -> list[str]:
        """Raise `InputError` if the row cannot be scored."""
        if self.score_field in row:
            raise InputError(f"it already has a field {shown(self.score_field)}")
        text = row.get(columns.texts[0])
        if type(text) is str and len(columns.texts) == 1 and len(text) <= MAX_TEXT_CHARACTERS:
            return [text]
        texts = texts_in(row, columns)
        check_text_size(max(map(len, texts)), "its text")
        return texts
