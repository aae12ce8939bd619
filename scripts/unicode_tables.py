"""Write allennlp_budget/core/unicode.npz, the only Unicode data that the word rules consult.

Stored models depend on it, so it changes only with a new version of the rules.
"""

import sys
import unicodedata
from html.entities import html5
from pathlib import Path
from typing import Any

import numpy as np
import regex

TARGET = Path(__file__).resolve().parents[1] / "allennlp_budget/core/unicode.npz"
# Properties are those of Unicode 18.0, from this `regex`; normal forms are those of Python 3.11.
SOURCES = "2026.12.23", "14.0.0"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70"
# Bits 21 to 30 of a character's entry, in the order of core/splitter.py's flags.
_FLAGS = (
    rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]",
    r"[\p{M}\u00ad\u200c\u200d\u2060]",
    r"[^\p{Z}\p{C}\p{M}]",
    r"\p{M}",
    r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]",
    r"\p{GCB=Extend}",
    r"\p{InCB=Consonant}",
    r"\p{InCB=Extend}",
    r"\p{InCB=Linker}",
    r"\p{Extended_Pictographic}",
)
_FOLD = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u00ad\u2060\ufe0f")
_SYLLABLES = range(0xAC00, 0xD7A4)  # Hangul's are put together by arithmetic.
_JAMO_THAT_JOIN = {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}


def has_sources() -> bool:
    return (regex.__version__, unicodedata.unidata_version) == SOURCES


def tables() -> dict[str, Any]:
    normalize, characters = unicodedata.normalize, "".join(map(chr, range(sys.maxunicode + 1)))
    pairs = {}
    for point, char in enumerate(characters):
        parts = unicodedata.decomposition(char).split()
        if len(parts) == 2 and parts[0][0] != "<" and normalize("NFC", char) == char:
            pairs[int(parts[0], 16) << 21 | int(parts[1], 16)] = point
    seconds = {key & 2**21 - 1 for key in pairs} | _JAMO_THAT_JOIN

    def stands_alone(text: str) -> bool:
        return bool(text) and not unicodedata.combining(text[0]) and ord(text[0]) not in seconds

    flags, simple, expansions = np.zeros(len(characters), np.uint32), [], []
    for bit, pattern in enumerate(_FLAGS, start=21):
        for run in regex.finditer(pattern + "+", characters, regex.V1):
            flags[run.start() : run.end()] |= 1 << bit
    for point, char in enumerate(characters):
        # The normal form is two rounds, each of which expands, sorts the marks and composes.
        first = normalize("NFKD", char.translate(_FOLD))
        rounds = first, normalize("NFD", char.casefold())
        expansions += [
            (turn, point, each)
            for turn, each in enumerate(rounds)
            if each != char and point not in _SYLLABLES
        ]
        folded = normalize("NFD", normalize("NFC", first).casefold())
        normal = normalize("NFC", folded)
        if len(normal) == 1 and stands_alone(first) and stands_alone(folded):
            flags[point] |= 1 << 31
            simple += [(point, ord(normal))] if normal != char else []
    starts = np.flatnonzero(np.diff(flags, prepend=flags[0] + 1))
    marks = [(p, c) for p, c in enumerate(map(unicodedata.combining, characters)) if c]
    arrays = {
        "flag_runs": np.stack([np.diff(starts, append=len(flags)), flags[starts]]),
        "simple": np.transpose(simple),
        "combining": np.transpose(marks),
        "seconds": sorted(seconds),
        "expanded": np.transpose([(turn, point, len(each)) for turn, point, each in expansions]),
        "expansions": [ord(char) for *_, each in expansions for char in each],
        "pairs": np.transpose(sorted(pairs.items())),
    }
    return {name: np.ascontiguousarray(each, "<i8") for name, each in arrays.items()}


def reference_tables() -> dict[str, Any]:
    """HTML's named character references in order, and its characters for the numbers 128 to 159."""
    named = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}
    # A name in another case is looked up in lower case, so each needs that spelling too.
    for name in sorted(named, reverse=True):
        named.setdefault(name.lower(), named[name])
    names = sorted(named)
    characters = [list(map(ord, named[name].ljust(2, "\0"))) for name in names]
    windows = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)]
    return {
        "reference_names": np.array(names, "S32").view(np.uint8).reshape(-1, 32),
        "reference_characters": np.ascontiguousarray(np.transpose(characters), "<i8"),
        "reference_windows_1252": np.array(list(map(ord, windows)), "<i8"),
    }


if __name__ == "__main__":
    if not has_sources():
        sys.exit(f"This needs regex {SOURCES[0]}, and a Python with Unicode {SOURCES[1]}.")
    np.savez_compressed(TARGET, **tables(), **reference_tables())
