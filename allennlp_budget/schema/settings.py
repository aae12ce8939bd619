"""What a user may choose at prediction time."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Final

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_count, checked_fraction, checked_size

AUTO: Final = "auto"


class Settings(Struct, frozen=True):
    """Numbers are checked here, and names by the model. None leaves the choice to it."""

    budget: float | str | None = None
    """A share of the words, or a policy's name: "auto"."""
    max_words: int | None = None
    vocab_size: int | None = None
    selector: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.budget, str | None):
            force_setattr(self, "budget", checked_fraction(self.budget))
        if self.max_words is not None:
            force_setattr(self, "max_words", checked_count(self.max_words, "max_words"))
        if self.vocab_size is not None:
            force_setattr(self, "vocab_size", checked_size(self.vocab_size))
        if not isinstance(self.selector, str | None):
            raise InputError(
                f"selector must be one of the model's names, not {shown(self.selector)}"
            )

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> "Settings":
        """From a line, a request or a command's flags, which hold other things too."""
        return NO_SETTINGS if SETTING_NAMES.isdisjoint(given) else cls(*map(given.get, _ORDER))

    def over(self, others: "Settings") -> "Settings":
        """These settings, and the `others` where these say nothing."""
        pairs: Any = zip(astuple(self), astuple(others), strict=True)
        return Settings(*(other if own is None else own for own, other in pairs))


_ORDER = Settings.__struct_fields__
SETTING_NAMES = frozenset(_ORDER)
NO_SETTINGS = Settings()
_remembered = lru_cache(maxsize=256, typed=True)(Settings)


def settings_of(*values: Any) -> Settings:
    """`Settings(*values)`, whose checks take as long as the linear stage does for a short text."""
    try:
        return _remembered(*values)
    except TypeError:  # A list, say, which the checks will name.
        return Settings(*values)
