"""Which texts training has, and how many of them hold each word."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.fingerprints import (
    SeenTexts,
    fingerprint_of_words,
    fingerprints_with_markup,
)
from allennlp_budget.core.hidden_words import hidden_form

FEWEST_HOLDERS = 3
"""What fewer distinct training texts hold is rare, and is never stored in readable form."""

# Anyone can try all the numbers of a kind against a hash, and a rare one teaches nothing.
_LONG_NUMBER = re.compile(r"(?:\d\D*){4}")


class Census:
    """Counts the words of the training texts, labelled or not. Copies of a text count once.

    `public_words` come from elsewhere, such as an encoder's vocabulary, and so are no secret.
    """

    def __init__(self, public_words: Sequence[str] = ()) -> None:
        self._public_words = dict.fromkeys(public_words)
        self._fingerprints: set[int] = set()
        self._counts: Counter[str] = Counter()
        self._holders: Counter[str] = Counter()

    def add(self, sides: Collection[Sequence[str]], as_written: Sequence[str] = ()) -> None:
        """Count a text, or the two of a pair, from the normal forms of their words."""
        text = fingerprint_of_words(sides)
        if text not in self._fingerprints:
            words = list(chain.from_iterable(sides))
            self._counts.update(words)
            self._holders.update(set(words))
        self._fingerprints.update([text, *fingerprints_with_markup(as_written)])

    def seen_texts(self) -> SeenTexts:
        return SeenTexts.of(self._fingerprints)

    def is_rare(self, word: str) -> bool:
        return self._holders[word] < FEWEST_HOLDERS and word not in self._public_words

    def arranged(self, words: Iterable[str]) -> list[str]:
        """Give a vocabulary of these words and the public ones, in an order that tells nothing.

        The commonest come first, and ties go by a hash. A rare number of four digits or more is
        left out, and so is a rare word whose hash an earlier one has.
        """
        found: dict[str, str] = {}
        for word in sorted(words, key=lambda each: (-self._counts[each], hidden_form(each), each)):
            if self._holders[word] >= FEWEST_HOLDERS:
                found[word] = word
            elif self.is_rare(word) and not _LONG_NUMBER.search(word):
                found.setdefault(hidden_form(word), word)
        return list(dict.fromkeys([*found.values(), *self._public_words]))

    def hidden(self, words: Sequence[str]) -> list[str]:
        """Give a vocabulary as it is stored, with each rare word of the texts hidden."""
        stored = dict.fromkeys(words)
        found = []
        for word in words:
            is_secret = word in self._holders and self.is_rare(word)
            form = hidden_form(word) if is_secret else word
            # Only a vocabulary that the user brings can have two words with one hash.
            found.append(word if form in stored else form)
            stored[form] = None
        return found

    def revealed(self, stored: Sequence[str]) -> list[str]:
        """Undo `hidden`, for each word that the texts have."""
        readable = set(stored)
        others = (word for word in self._holders if word not in readable)
        # Of two words with one hash, the one that `arranged` keeps comes last here.
        ranked = sorted(others, key=lambda each: (-self._counts[each], each), reverse=True)
        words = {hidden_form(word): word for word in ranked}
        return [words.get(form, form) for form in stored]

    def word_shares(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Give the share of a new text's words that each of these should be.

        A word that one text alone holds gets none. Such words stand for the unknown ones, which
        come about as often in a new text (Good, 1953).
        """
        counts = [
            self._counts[word] if self._holders[word] > 1 or word in self._public_words else 0
            for word in words
        ]
        return np.array(counts, np.float32) / np.float32(max(1, self._counts.total()))
