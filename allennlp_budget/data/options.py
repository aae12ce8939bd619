"""What the user has said about a file, in place of our own findings."""

from dataclasses import dataclass

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.labels import TASKS


@dataclass(frozen=True)
class ReadOptions:
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    task: str | None = None
    encoding: str | None = None
    remembered: ColumnNames = NO_NAMES
    """A model's. They stand in for those that are not given, in a file that has them."""
    weight_column: str | None = None
    known_labels: tuple[str, ...] = ()
    """A model's, or an earlier file's. A separator in one of them is part of its name."""

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"task must be one of {shown(TASKS)}, not {shown(self.task)}")
        try:
            b"a".decode("utf-8" if self.encoding is None else self.encoding, "ignore")
        except (LookupError, ValueError):
            raise InputError(
                f"there is no encoding {shown(self.encoding)}; try utf-8 or cp1252"
            ) from None

    @property
    def columns(self) -> list[str]:
        return [*self.text_columns, *self.label_columns, *filter(None, [self.weight_column])]

    @property
    def mentioned(self) -> list[str]:
        """Names that show which row is the header."""
        return [*self.columns, *self.remembered.texts, *self.remembered.labels]
