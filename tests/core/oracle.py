"""The word rules as a regular expression, and the normal form by Python's own Unicode data."""

import html
import re
import unicodedata
from html.entities import html5

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d\u2060]*"
_FIRST = rf"{_RUN}(?:['\u2019]{_RUN})*|(?![\p{{Z}}\p{{C}}\p{{M}}])\X"
WORD = {
    1: regex.compile(_FIRST, regex.V1),
    2: regex.compile(_FIRST + r"(?:(?=\p{M})\X)*", regex.V1),
}
WORD[3] = WORD[2]
TAG = re.compile(
    r"""</?[a-z][a-z0-9:-]*(?:\s+[a-z][a-z0-9:_-]*=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.ASCII | re.IGNORECASE,
)
_NAME = r"[a-z][a-z0-9:-]*(?![a-z0-9:-])"
_BEYOND_TAGS = [
    r"<!(?=--)(?:(?!<!--).)*?-->",
    r"<!(?:--)?\[(?:if [^]<>]*|endif)\](?:--)?>",
    rf"""<!doctype\s(?:\s*{_NAME}){{0,2}}(?:\s*(?:"[^"<]*"|'[^'<]*'))*\s*>""",
    r"<\?xml[^<>]*[?/]>",
    r"<style[\s>](?:(?!<style[\s>]).)*?</style\s*>",
    r"<script[\s>](?:(?!<script[\s>]).)*?</script\s*>",
]
MARKUP = re.compile("|".join([*_BEYOND_TAGS, TAG.pattern]), TAG.flags | re.DOTALL)
REFERENCE = re.compile(r"&(?:#[0-9]+|#x[0-9a-f]+|[a-z0-9]+);", TAG.flags)
_FOLD = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u00ad\u2060\ufe0f")
# Of names that differ only in case, the last in order has the most lower-case letters at its start.
_IN_ANY_CASE = {name.lower(): html5[name] for name in sorted(html5)}


def normal_form(word, rules):
    """Of a word whose references have been decoded."""
    folded = unicodedata.normalize("NFKC", word.translate(_FOLD)).casefold()
    if rules >= 3:
        folded = _without_dots_on_i(unicodedata.normalize("NFD", folded).replace("ı", "i"))
    return unicodedata.normalize("NFC", folded)


def _without_dots_on_i(word):
    """A dot is on an i if neither a letter nor another mark above comes between them."""
    if "\u0307" not in word:
        return word
    kept = []
    for char in word:
        below = (each for each in reversed(kept) if unicodedata.combining(each) in (0, 230))
        if char != "\u0307" or next(below, None) != "i":
            kept.append(char)
    return "".join(kept)


def without_markup(text, rules):
    return (MARKUP if rules >= 3 else TAG).sub(lambda markup: " " * len(markup[0]), text)


def characters_of(reference):
    """None if HTML has no such name."""
    name = reference[1:]
    if name[0] != "#":
        return html5.get(name) or _IN_ANY_CASE.get(name.lower())
    # Python deletes control characters and noncharacters, which HTML keeps.
    return html.unescape(reference) or chr(
        int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
    )


def decoded(text):
    """The text with its references decoded, and where each character and the end came from."""
    parts = []
    origins = []
    done = 0
    for reference in REFERENCE.finditer(text):
        if characters := characters_of(reference[0]):
            parts += [text[done : reference.start()], characters]
            origins += [*range(done, reference.start()), *[reference.start()] * len(characters)]
            done = reference.end()
    return "".join([*parts, text[done:]]), [*origins, *range(done, len(text) + 1)]


def words(text, rules):
    """Their normal forms, and their offsets."""
    text = without_markup(text, rules)
    text, origins = decoded(text) if rules >= 3 else (text, range(len(text) + 1))
    spans = list(_word_spans(text, rules))
    forms = [normal_form(text[start:end], rules) for start, end in spans]
    return forms, [[origins[start], origins[end]] for start, end in spans]


def _word_spans(text, rules):
    end = 0
    while word := WORD[rules].search(text, end):
        start, end = word.span()
        if rules >= 3 and end > start + 1:  # A cluster cannot depend on what stands before it.
            end = start + WORD[rules].match(word[0]).end()
        yield start, end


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
