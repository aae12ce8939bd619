"""What the user has said about a file, in place of our own findings."""

import re
from dataclasses import dataclass

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.labels import TASKS

NONE = "none"
_TABS = "tab", "\\t"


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
    header: str | None = None
    """Its line, as in "3"; its lines, as in "1-3", of which the first has the names; or "none"."""
    separator: str | None = None
    """Between a table's cells: one character, "tab", or "none" for whole lines."""
    label_separator: str | None = None

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"task must be one of {shown(TASKS)}, not {shown(self.task)}")
        try:
            b"a".decode("utf-8" if self.encoding is None else self.encoding, "ignore")
        except (LookupError, ValueError):
            raise InputError(
                f"there is no encoding {shown(self.encoding)}; try utf-8 or cp1252"
            ) from None
        if self.header not in (None, NONE) and not self.header_lines:
            raise InputError(
                f"the header must be such as 1 or 1-3, or none, not {shown(self.header)}"
            )
        if self.separator not in (None, NONE, *_TABS) and not re.fullmatch(
            r'[^"\n\r]', self.separator or ""
        ):
            raise InputError(
                f"the separator must be one character, tab or none, not {shown(self.separator)}"
            )
        if self.label_separator == "":
            raise InputError("the label separator must not be empty")

    @property
    def header_lines(self) -> range:
        """The lines that `header` names. It is empty for "none"."""
        found = re.fullmatch(r"([1-9]\d{0,8})(?:-(\d{1,9}))?", self.header or "")
        return range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)

    @property
    def cell_separator(self) -> str | None:
        return "\t" if self.separator in _TABS else self.separator

    @property
    def asks_for_table(self) -> bool:
        return bool(self.columns or self.header or self.separator not in (None, NONE))

    @property
    def columns(self) -> list[str]:
        return [*self.text_columns, *self.label_columns, *filter(None, [self.weight_column])]

    @property
    def mentioned(self) -> list[str]:
        """Names that show which row is the header."""
        return [*self.columns, *self.remembered.texts, *self.remembered.labels]
