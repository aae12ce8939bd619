"""The one tokenizer, shared by training and serving."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.text.plain import split_plain
from allennlp_budget.text.rules import WORD, normal_form

# An attribute needs a value, so that prose such as "x<y and z>3" is not taken for a tag.
# No part may hold "<", which keeps the search linear in the length of the text.
_TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Words:
    """A text's words, each as its normal form and its `[start, end)` offsets in code points."""

    forms: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.forms)


def split_words(text: str) -> Words:
    """Split `text` into words. A punctuation mark is a word; an HTML tag is not."""
    if "<" in text:
        text = _TAG.sub(lambda tag: " " * len(tag[0]), text)
    plain = split_plain(text)
    if plain is not None:
        return Words(*plain)
    # Splitting on a captured word gives gap, word, gap, ..., gap, whose lengths sum to the
    # offsets. That is several times faster than making a match object for each word.
    pieces = WORD.split(text)
    offsets = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    return Words(list(map(normal_form, pieces[1::2])), offsets[:-1:2], offsets[1::2])
