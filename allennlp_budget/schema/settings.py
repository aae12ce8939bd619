"""What a user may choose at prediction time."""

from collections.abc import Mapping
from typing import Any, Final, Literal

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_count, checked_fraction, checked_size

AUTO: Final = "auto"


class Settings(Struct, frozen=True):
    """Each value is checked as it is given. None leaves the choice to the model."""

    budget: float | Literal["auto"] | None = None
    max_words: int | None = None
    vocab_size: int | None = None
    selector: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.budget, str):
            if self.budget != AUTO:
                raise InputError(
                    'budget must be "auto", or a number above 0 and at most 1, not '
                    + shown(self.budget)
                )
        elif self.budget is not None:
            force_setattr(self, "budget", checked_fraction(self.budget))
        if self.max_words is not None:
            force_setattr(self, "max_words", checked_count(self.max_words, "max_words"))
        if self.vocab_size is not None:
            force_setattr(self, "vocab_size", checked_size(self.vocab_size))
        if not isinstance(self.selector, str | None):
            raise InputError(f"selector must be a name, not {shown(self.selector)}")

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
