"""What a user may choose at prediction time."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Final

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import (
    checked_count,
    checked_fraction,
    checked_percent,
    checked_size,
)

AUTO: Final = "auto"

ByLabel = frozenset[tuple[str, float]]
"""A percent for each of some labels."""
MaxError = float | ByLabel
"""In percent: of all the answers, or of those that give a label."""


class Settings(Struct, frozen=True):
    """Numbers are checked here, and names by the model. None leaves the choice to it."""

    budget: float | str | None = None
    """A share of the words, or a policy's name: "auto"."""
    max_words: int | None = None
    vocab_size: int | None = None
    selector: str | None = None
    max_drop: float | None = None
    max_error: Any = None
    """A `MaxError`, once it has been checked."""
    top_k: int | None = None
    explain: bool | None = None
    min_recall: Any = None
    """A `ByLabel`, once it has been checked."""

    def __post_init__(self) -> None:
        if not isinstance(self.budget, str | None):
            force_setattr(self, "budget", checked_fraction(self.budget))
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is not None:
                force_setattr(self, name, check(value))
        if not isinstance(self.selector, str | None):
            raise InputError(
                f"selector must be one of the model's names, not {shown(self.selector)}"
            )
        if not isinstance(self.explain, bool | None):
            raise InputError(f"explain must be true or false, not {shown(self.explain)}")
        if self.max_error is not None and self.min_recall is not None:
            raise InputError(
                "give max_error or min_recall, and not both: the one withholds the unsure labels "
                "that the other gives"
            )
        if self.promise and self.budget not in (None, AUTO):
            raise InputError(
                f'{self.promise} needs the budget "auto", or none, not {shown(self.budget)}'
            )
        if self.promise:
            force_setattr(self, "budget", AUTO)

    @property
    def promise(self) -> str | None:
        """The name of one that these settings ask for."""
        if self.max_error is not None:
            return "max_error"
        if self.min_recall is not None:
            return "min_recall"
        return None if self.max_drop is None else "max_drop"

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> "Settings":
        """From a request or a command's flags, which hold other things too."""
        return cls(*map(given.get, _ORDER))

    @classmethod
    def of_line(cls, line: Mapping[str, Any]) -> "Settings":
        if LINE_SETTINGS.isdisjoint(line):
            return NO_SETTINGS
        return cls(**{name: line.get(name) for name in LINE_SETTINGS})

    def over(self, others: "Settings") -> "Settings":
        """These settings, and the `others` where these say nothing."""
        pairs: Any = zip(astuple(self), astuple(others), strict=True)
        return Settings(*(other if own is None else own for own, other in pairs))


def _checked_error(value: Any) -> MaxError:
    if not isinstance(value, Mapping | frozenset) or not value:
        return checked_percent(value, "max_error", allows_zero=False)
    return _by_label(value, "max_error")


def _by_label(value: Any, name: str) -> ByLabel:
    if not isinstance(value, Mapping | frozenset) or not value:
        raise InputError(
            f'{name} must be label → percent, as in {{"spam": 90}}, not {shown(value)}'
        )
    return frozenset(
        (str(label), checked_percent(each, f"{name} for {shown(label)}", allows_zero=False))
        for label, each in dict(value).items()
    )


_CHECKS: dict[str, Any] = {
    "max_words": lambda value: checked_count(value, "max_words"),
    "vocab_size": checked_size,
    "max_drop": lambda value: checked_percent(value, "max_drop"),
    "max_error": _checked_error,
    "min_recall": lambda value: _by_label(value, "min_recall"),
    "top_k": lambda value: checked_count(value, "top_k"),
}
_ORDER = Settings.__struct_fields__
SETTING_NAMES = frozenset(_ORDER)
LINE_SETTINGS = frozenset(_ORDER[:4])
"""Those that an input line may give. There the others' names are the user's own data."""
NO_SETTINGS = Settings()
_remembered = lru_cache(maxsize=256, typed=True)(Settings)


def settings_of(*values: Any) -> Settings:
    """`Settings(*values)`, whose checks take as long as the linear stage does for a short text."""
    try:
        return _remembered(*values)
    except TypeError:  # A dict or a list.
        return Settings(*values)
