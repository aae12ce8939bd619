"""A shortcut through the word rules, for text in which each character can be judged alone.

That covers most text in the Latin, Greek and Cyrillic scripts, and is several times faster than
the rules' regular expression. The table is derived from the rules, so the two cannot drift apart.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hashes import Hashes, code_points, hash_ranges
from allennlp_budget.core.rules import WORD, normal_form

_GAP, _LETTER, _SIGN, _APOSTROPHE, _NOT_PLAIN = range(5)
# Latin, Greek and Cyrillic; then more of those, punctuation and currency signs.
_BLOCKS = range(0x0530), range(0x1E00, 0x20C0)
_SPACE = ord(" ")


class PlainSplit:
    """A text's words by the shortcut. They are right only if `exceptions` is empty."""

    def __init__(self, text: str) -> None:
        kind_of, normal_of = _table()
        points = code_points(f" {text} ").astype(np.intp)
        kinds = kind_of.take(points, mode="clip")
        self.exceptions = (kinds[1:] == _NOT_PLAIN).nonzero()[0]
        self._normals = normal_of.take(points[1:], mode="clip")

        in_run = kinds == _LETTER
        in_run[1:-1] |= (kinds[1:-1] == _APOSTROPHE) & in_run[:-2] & in_run[2:]
        # Item i is about the border between the text's characters i - 1 and i.
        is_border = ~(in_run[:-1] & in_run[1:])
        in_word = kinds != _GAP
        self._is_end = is_border & in_word[:-1]
        self.starts = (is_border & in_word[1:]).nonzero()[0]
        self.ends = self._is_end.nonzero()[0]

    def forms(self) -> list[str]:
        # With a space after every word, `str.split` makes all the strings in one call.
        spaced = np.full(len(self._normals) + len(self.ends) + 1, _SPACE, "<u4")
        spaced[(self._is_end + 1).cumsum()] = self._normals
        return spaced.tobytes().decode("utf-32-le").split()

    def hashes(self) -> Hashes:
        return hash_ranges(self._normals, self.starts, self.ends)


@cache
def _table() -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Each code point's kind and normal form. The last entry stands for all later ones."""
    size = _BLOCKS[-1].stop + 1
    kinds, normals = np.full(size, _NOT_PLAIN, np.uint8), np.full(size, _SPACE, np.uint32)
    for point in (point for block in _BLOCKS for point in block):
        char, normal = chr(point), normal_form(chr(point))
        between, twice = WORD.findall(f"a{char}a"), WORD.findall(f"a{char}{char}")
        if between == ["a", "a"]:
            kinds[point] = _GAP
        elif WORD.findall(char) == [char] and len(normal) == 1:
            normals[point] = ord(normal)
            if len(twice) == 1:
                kinds[point] = _LETTER
            else:
                kinds[point] = _APOSTROPHE if len(between) == 1 else _SIGN
    return kinds, normals
