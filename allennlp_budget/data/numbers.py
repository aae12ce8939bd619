"""Numbers as people write them: 3.5, 3,5, 1 234,5 and $1,234.5."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from allennlp_budget.errors import InputError, shown

_MOST_WEIGHT = 1e15
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_bare(text)))


def decimal_mark(texts: Iterable[str]) -> str:
    """The mark that a column uses. One value that can be read only one way settles it."""
    doubtful = None
    marks = set()
    for text in filter(is_number, texts):
        found = re.findall("[.,]", _bare(text))
        if len(found) > 1:
            marks.add(found[-1] if found[0] != found[-1] else ".,".replace(found[0], ""))
        elif found and not _GROUPED[found[0]].fullmatch(_bare(text)):
            marks.add(found[0])
        elif found == [","]:
            doubtful = doubtful or text
    if doubtful and len(marks) != 1:
        raise InputError(
            f"the comma in {shown(doubtful)} may mark decimals or thousands; write the numbers "
            "with a point, and no mark for thousands"
        )
    return "," if marks == {","} else "."


def with_point(text: str, mark: str) -> str:
    """`text` as `float` reads it. What is no number comes back unchanged."""
    if not is_number(text):
        return text
    other, bare = ".,".replace(mark, ""), _bare(text)
    if _GROUPED[other].fullmatch(bare.partition(mark)[0]):
        bare = bare.replace(other, "")
    return bare.replace(",", ".")


def weight_of(value: object) -> float:
    number = with_point(value, decimal_mark([value])) if isinstance(value, str) else value
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(number, bool) and 0 <= (weight := float(number)) <= _MOST_WEIGHT:  # type: ignore[arg-type]
            return weight
    raise InputError(f"a weight must be a number from 0 to {_MOST_WEIGHT:g}, not {shown(value)}")


def _bare(text: str) -> str:
    text = re.sub(r"\s*[$€£¥%]\s*", "", unicodedata.normalize("NFKC", text[:80]).strip(), count=1)
    text = re.sub(r"^\((.*)\)$", r"-\1", text)  # An accountant's minus.
    return re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text).replace("−", "-")
