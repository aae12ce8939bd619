"""What `Classifier` and the commands need of a model, however it is stored."""

from collections.abc import Sequence
from typing import Protocol

from allennlp_budget.files.records import Record


class Backend(Protocol):
    task: str
    outputs: list[str]
    """The labels, or a regression's targets."""
    is_pair: bool
    selectors: list[str]
    selector: str
    vocabulary_size: int

    def predict(self, lines: Sequence[Record], settings: Record) -> list[Record]:
        """Output lines for input lines. A line's own settings beat `settings`."""

    def check(self, line: Record, settings: Record) -> None:
        """Raise `InputError` if `predict` would for this line."""

    def top_words(self, count: int) -> list[str]:
        """The words that are read first."""

    def use_threads(self, count: int) -> None: ...
