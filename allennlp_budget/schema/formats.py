"""What the three stored formats share: an archive, an exported folder and a word list.

A `Stored` class is a format's schema, and nothing else. Its field names and tags are what the
files hold, so changing one takes a new version and a step in `upgrades.py`.
"""

from typing import Annotated, Any, TypeVar

import msgspec

from allennlp_budget.errors import InputError, shown

FORMAT_VERSION = 3
WORD_RULES = 3
"""The version of the rules by which a new model splits its words."""
WordRules = Annotated[int, msgspec.Meta(ge=1, le=WORD_RULES)]

Index = Annotated[int, msgspec.Meta(ge=0)]

T = TypeVar("T")


class Stored(msgspec.Struct):
    pass


class Tagged(Stored, tag_field="type"):
    """One of several kinds, which a file tells apart by its `type`."""


class ColumnNames(msgspec.Struct, frozen=True):
    """What the training data called its texts and its labels."""

    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


NO_NAMES = ColumnNames()


def checked_version(version: object, what: str) -> int:
    if isinstance(version, str) and version.isdecimal():
        version = int(version)
    if not isinstance(version, int) or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"the {what} has format version {shown(version)}, but this allennlp-budget reads up "
            f"to version {FORMAT_VERSION}; upgrade allennlp-budget"
        )
    return version


def conforming(given: Any, schema: type[T], what: str) -> T:
    try:
        return msgspec.convert(given, schema)
    except msgspec.ValidationError as error:
        raise InputError(f"{what} does not fit its format: {error}") from None
