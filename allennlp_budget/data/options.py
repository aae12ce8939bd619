"""What the user has said about a file, in place of our own findings."""

from dataclasses import dataclass

from allennlp_budget.data.decoding import checked_encoding
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import TASKS


@dataclass(frozen=True)
class ReadOptions:
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    task: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"task must be one of {shown(TASKS)}, not {shown(self.task)}")
        if self.encoding is not None:
            checked_encoding(self.encoding)

    @property
    def columns(self) -> list[str]:
        return [*self.text_columns, *filter(None, [self.label_column])]
