"""Which texts training has, and how many of them hold each word. Each text is split once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

import numpy as np
from more_itertools import chunked, constrained_batches
from numpy.typing import NDArray

from allennlp_budget.core.fingerprints import (
    SeenTexts,
    fingerprint_of_words,
    fingerprints_with_markup,
)
from allennlp_budget.core.hidden_words import hidden_form
from allennlp_budget.core.lookup import short_hash
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import splitter_of
from allennlp_budget.schema.records import Record

FEWEST_HOLDERS = 3
"""What fewer distinct training texts hold is rare, and is never stored in readable form."""

# Anyone can try all the numbers of a kind against a hash, and a rare one teaches nothing.
_LONG_NUMBER = re.compile(r"(?:\d\D*){4}")
_CHUNK_CHARACTERS = 2**21


@dataclass(frozen=True)
class SplitTexts:
    """Examples whose texts have been split into words."""

    records: Sequence[Record]
    words: Packed
    """Each word's number in the census. A pair's two sides come in turn."""
    fingerprints: NDArray[np.uint64]

    @classmethod
    def joined(cls, chunks: Sequence["SplitTexts"]) -> "SplitTexts":
        """Give the examples of all the chunks in turn."""
        records = list(chain.from_iterable(chunk.records for chunk in chunks))
        numbers = Packed.of([chunk.words.values for chunk in chunks]).values
        lengths = Packed.of([chunk.words.lengths for chunk in chunks]).values
        fingerprints = Packed.of([chunk.fingerprints for chunk in chunks]).values
        return cls(records, Packed(numbers, lengths), fingerprints.astype(np.uint64))

    def take(self, examples: NDArray[np.int64]) -> "SplitTexts":
        """Give some of the examples."""
        sides = len(self.words) // len(self.records)
        texts = (sides * examples[:, None] + np.arange(sides)).ravel()
        records = [self.records[row] for row in examples.tolist()]
        return SplitTexts(records, self.words.take(texts), self.fingerprints[examples])


class Census:
    """Numbers and counts the words of the training texts, labelled or not. Copies count once.

    `public_words` come from elsewhere, such as an encoder's vocabulary, and so are no secret.
    """

    def __init__(self, public_words: Sequence[str] = ()) -> None:
        self.words: list[str] = []
        """The normal form of each distinct word that it has met, by number."""
        self._public_words = dict.fromkeys(public_words)
        self._numbers: dict[str, int] = {}
        self._numbers_by_hash: dict[int, int] = {}
        self._short_hashes: list[int] = []
        self._counts = np.zeros(0, np.int64)
        self._holders = np.zeros(0, np.int64)
        self._fingerprints: set[int] = set()

    def split(self, records: Iterable[Record]) -> SplitTexts:
        """Split texts without counting them, as suits those that training has made of others."""
        return SplitTexts.joined(list(map(self._split_chunk, chunks_of(records))))

    def add(self, records: Iterable[Record]) -> SplitTexts:
        """Split and count training texts."""
        chunks = map(self._split_chunk, chunks_of(records))
        return SplitTexts.joined(list(map(self._counted, chunks)))

    def seen_texts(self) -> SeenTexts:
        """Give the record of the counted texts that a model stores."""
        return SeenTexts.of(self._fingerprints)

    def counts(self) -> dict[str, int]:
        """Give each word that a vocabulary may have, and its count, in an order that tells nothing.

        The commonest come first, and ties go by a hash. A rare number of four digits or more is
        left out, and so is a rare word whose hash an earlier one has.
        """
        order = np.lexsort([np.array(self._short_hashes, np.int64), -self._counts])
        counts: dict[str, int] = {}
        rare_hashes: set[int] = set()
        for number in order[: np.count_nonzero(self._counts)].tolist():
            word = self.words[number]
            if self._is_secret(word):
                if _LONG_NUMBER.search(word) or self._short_hashes[number] in rare_hashes:
                    continue
                rare_hashes.add(self._short_hashes[number])
            counts[word] = int(self._counts[number])
        return counts

    def with_public_words(self, words: Sequence[str]) -> list[str]:
        """Give a vocabulary of these words and the public ones.

        A public word stands in the public order unless it is common, since its place could
        otherwise show that some text has it.
        """
        first = [
            word for word in words if word not in self._public_words or not self._is_rare(word)
        ]
        return list(dict.fromkeys([*first, *self._public_words]))

    def hidden(self, words: Sequence[str]) -> list[str]:
        """Give a vocabulary as it is stored, with each rare word of the texts hidden."""
        stored = set(words)
        forms = []
        for word in words:
            form = hidden_form(word) if word in self._numbers and self._is_secret(word) else word
            # Only a vocabulary that the user brings can have two words with one hash.
            forms.append(word if form in stored else form)
            stored.add(form)
        return forms

    def revealed(self, stored: Sequence[str]) -> list[str]:
        """Undo `hidden`, for each word that the texts have."""
        words = {hidden_form(word): word for word in self.counts() if self._is_secret(word)}
        readable = set(stored)
        return [form if words.get(form) in readable else words.get(form, form) for form in stored]

    def word_shares(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Give the share of a new text's words that each of these should be.

        A word that one text alone holds gets none. Such words stand for the unknown ones, which
        come about as often in a new text (Good, 1953).
        """
        numbers = np.array([self._numbers.get(word, -1) for word in words], np.int64)
        is_public = np.array([word in self._public_words for word in words], bool)
        counts = np.append(self._counts, 0)[numbers]
        is_shared = np.append(self._holders, 0)[numbers] > 1
        return np.asarray(counts * (is_shared | is_public) / max(1, self._counts.sum()), np.float32)

    def _is_rare(self, word: str) -> bool:
        return word not in self._numbers or self._holders[self._numbers[word]] < FEWEST_HOLDERS

    def _is_secret(self, word: str) -> bool:
        return self._is_rare(word) and word not in self._public_words

    def _split_chunk(self, records: Sequence[Record]) -> SplitTexts:
        texts = tuple(text for record in records for text in record.texts)
        hashes, offsets, lengths = splitter_of().split(texts)
        distinct, firsts, inverse = np.unique(
            hashes.view(np.uint64), return_index=True, return_inverse=True
        )
        is_new = [key not in self._numbers_by_hash for key in distinct.tolist()]
        places = np.sort(firsts[np.array(is_new, bool)])
        self._number_words(texts, Packed(offsets, lengths), places, hashes.view(np.uint64)[places])
        numbers = np.array([self._numbers_by_hash[key] for key in distinct.tolist()], np.int32)

        forms = np.array([self.words[number] for number in numbers.tolist()], object)
        forms = forms[inverse].tolist()
        sides = (forms[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()]))
        fingerprints = map(fingerprint_of_words, chunked(sides, len(records[0].texts)))
        words = Packed(numbers[inverse], lengths)
        return SplitTexts(records, words, np.fromiter(fingerprints, np.uint64))

    def _number_words(
        self,
        texts: Sequence[str],
        offsets: Packed,
        places: NDArray[np.int64],
        hashes: NDArray[np.uint64],
    ) -> None:
        """Give a number to each of the new words, which stand at these rising places."""
        owners = offsets.ends.searchsorted(places, "right").tolist()
        for owner, group in groupby(range(len(places)), owners.__getitem__):
            self.words += splitter_of().forms(texts[owner], offsets.values[places[list(group)]])
        for number, key in enumerate(hashes.tolist(), start=len(self._counts)):
            self._numbers[self.words[number]] = self._numbers_by_hash[key] = number
            self._short_hashes.append(short_hash(key))
        self._counts = np.pad(self._counts, (0, len(places)))
        self._holders = np.pad(self._holders, (0, len(places)))

    def _counted(self, texts: SplitTexts) -> SplitTexts:
        is_first = []
        for record, fingerprint in zip(texts.records, texts.fingerprints.tolist(), strict=True):
            is_first.append(fingerprint not in self._fingerprints)
            self._fingerprints.add(fingerprint)
            self._fingerprints.update(fingerprints_with_markup(record.texts))
        sizes = texts.words.lengths.reshape(len(is_first), -1).sum(1)
        is_counted = np.repeat(is_first, sizes)
        numbers = texts.words.values[is_counted]
        examples = np.arange(len(is_first)).repeat(sizes)[is_counted]
        width = len(self.words)
        pairs = np.sort(examples * width + numbers)
        held = pairs[np.diff(pairs, prepend=-1) > 0] % max(1, width)
        self._counts += np.bincount(numbers, minlength=width)
        self._holders += np.bincount(held, minlength=width)
        return texts


def chunks_of(records: Iterable[Record]) -> Iterable[Sequence[Record]]:
    """Group records so that splitting a group takes little memory."""
    return constrained_batches(
        records,
        _CHUNK_CHARACTERS,
        get_len=lambda record: 1 + sum(map(len, record.texts)),
        strict=False,
    )
