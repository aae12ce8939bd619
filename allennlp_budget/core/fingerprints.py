"""The one test of whether two texts are the same, and a model's record of the texts it saw.

Two texts are copies if they differ only in case, spacing, punctuation and markup. The split, the
folds, the promises and every score go by that.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import ucd_3_2_0

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.words import normal_form, split_words

# Stored models hold fingerprints, so these stay as they are when new models get other word rules.
_WORD_RULES = 3
_BITS_FOR_A_TEXT = 20


class _WithoutPunctuation(dict[int, int | None]):
    """A table for `str.translate`. Every Python has Unicode 3.2, so they all agree on it."""

    def __missing__(self, point: int) -> int | None:
        category = ucd_3_2_0.category(chr(point))
        is_dropped = category[0] in "PZ" or category in ("Cc", "Cf", "Cs", "Sc", "Sk", "Sm")
        self[point] = None if is_dropped else point
        return self[point]


_WITHOUT_PUNCTUATION = _WithoutPunctuation()
_ASCII_PUNCTUATION = bytes(point for point in range(128) if _WITHOUT_PUNCTUATION[point] is None)


def fingerprint(texts: Sequence[str]) -> int:
    """Give 64 bits that a text, or a pair of texts, shares with its copies alone."""
    return fingerprint_of_words(split_words(text, _WORD_RULES).forms for text in texts)


def fingerprint_of_words(sides: Iterable[Sequence[str]]) -> int:
    """Give the `fingerprint` of texts that have been split into their words' normal forms."""
    return _hash(b"\n".join([_letters("".join(words)) for words in sides]))


def fingerprints_with_markup(texts: Sequence[str]) -> list[int]:
    """Give the fingerprint that texts would have if their markup were text, if they have any.

    A copy without punctuation has `br` where its original has the tag `<br />`.
    """
    if not any("<" in text or "&" in text for text in texts):
        return []
    return [fingerprint_of_words([normal_form(text)] for text in texts)]


def draw(text_fingerprint: int, purpose: str) -> float:
    """Give a number from 0 to 1 that is fixed for a text, and independent between purposes."""
    return _hash(f"{purpose} {text_fingerprint}".encode()) / 2**64


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """The texts that training saw, each as about 20 bits of its fingerprint.

    It takes one new text in a million for a seen one. That is too little to read a text back from,
    but it does confirm a right guess at a whole text.
    """

    steps: NDArray[np.int32]
    """The differences between the sorted remainders of the fingerprints. A model stores these."""

    @classmethod
    def of(cls, fingerprints: Iterable[int]) -> "SeenTexts":
        """Give the record of the texts that have these fingerprints."""
        distinct = np.unique(np.fromiter(fingerprints, np.uint64))
        remainders = np.sort(_remainders(distinct, len(distinct)))
        return cls(np.diff(remainders, prepend=0).astype(np.int32))

    def has(self, fingerprints: Iterable[int]) -> NDArray[np.bool_]:
        """Say for each fingerprint whether training saw its text."""
        asked = _remainders(np.fromiter(fingerprints, np.uint64), len(self.steps))
        places = self._sorted.searchsorted(asked).clip(max=len(self._sorted) - 1)
        return np.asarray(self._sorted[places] == asked)

    @cached_property
    def _sorted(self) -> NDArray[np.int64]:
        """The remainders, after a number that none equals, so that there always is one."""
        return np.append(-1, self.steps.cumsum(dtype=np.int64))


def _letters(text: str) -> bytes:
    """Encode a text without its punctuation. A text such as ":)" has nothing else, and keeps it."""
    if text.isascii():  # Bytes are translated many times faster.
        return text.encode().translate(None, _ASCII_PUNCTUATION) or text.encode()
    return (text.translate(_WITHOUT_PUNCTUATION) or text).encode(errors="surrogatepass")


def _remainders(fingerprints: NDArray[np.uint64], texts: int) -> NDArray[np.int64]:
    return (fingerprints % np.uint64(max(1, texts) << _BITS_FOR_A_TEXT)).astype(np.int64)


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "big")
