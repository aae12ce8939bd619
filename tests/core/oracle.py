"""The word rules as a regular expression, and the normal form by Python's own Unicode data."""

import re
import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d\u2060]*"
_FIRST = rf"{_RUN}(?:['\u2019]{_RUN})*|(?![\p{{Z}}\p{{C}}\p{{M}}])\X"
WORD = {
    1: regex.compile(_FIRST, regex.V1),
    2: regex.compile(_FIRST + r"(?:(?=\p{M})\X)*", regex.V1),
}
TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)
_FOLD = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u00ad\u2060\ufe0f")


def normal_form(word):
    folded = unicodedata.normalize("NFKC", word.translate(_FOLD)).casefold()
    return unicodedata.normalize("NFC", folded)


def without_tags(text):
    return TAG.sub(lambda tag: " " * len(tag[0]), text)


def words(text, rules):
    """Their normal forms, and their offsets."""
    found = list(WORD[rules].finditer(without_tags(text)))
    return [normal_form(each[0]) for each in found], [list(each.span()) for each in found]


def best_places(scores, count, units=None, whole_cap=None):
    def worth(place):
        return (1, 0, place) if scores[place] != scores[place] else (0, -scores[place], place)

    order = sorted(range(len(scores)), key=worth)
    if units is not None:
        if whole_cap is not None:
            touched = {units[place] for place in order[:count]}
            count = min(whole_cap, sum(each in touched for each in units))
        by_unit = [units[place] for place in order]
        order.sort(key=lambda place: by_unit.index(units[place]))
    return sorted(order[:count])


def spelling(form):
    """The hashes of a word's character n-grams. Stored models hold them."""
    word, found = f" {form[:24]} ", []
    for start in range(len(word)):
        for end in range(start + 3, min(start + 5, len(word)) + 1):
            state = 0xCBF29CE484222325
            for char in word[start:end]:
                state = (state ^ ord(char)) * 0x9E3779B97F4A7C15 % 2**64
            found.append(state >> 32)
    return found


def linear_score(text, weights, bias):
    held = {tuple(text[i : i + n]) for i in range(len(text)) for n in (1, 2, 3)} & set(weights)
    return bias + sum(weights[each] for each in held) / max(1, len(held)) ** 0.5


def word_effects(text, weights):
    runs = [(start, end) for start in range(len(text)) for end in range(start + 1, len(text) + 1)]
    return [
        abs(sum(weights.get(tuple(text[start:end]), 0) for start, end in runs if start <= at < end))
        for at in range(len(text))
    ]
