"""Texts that have been split and looked up, once for all the stages that read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.choosing import spans
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.pieces import Encoding, Pieces
from allennlp_budget.core.units import UnitNumbers, unit_numbers
from allennlp_budget.core.window import Counts, most_that_fit
from allennlp_budget.core.words import splitter_of
from allennlp_budget.errors import InputError
from allennlp_budget.schema.records import Record, Spans
from allennlp_budget.schema.tasks.task import Logits


class Batch:
    """A pair's two sides are two texts, in turn."""

    __slots__ = "_last_cut", "offsets", "rules", "sides", "texts", "units", "word_ids"

    def __init__(
        self,
        texts: Sequence[str],
        word_ids: Packed,
        sides: int,
        rules: int,
        units: UnitNumbers | None,
        offsets: Packed,
    ) -> None:
        self.texts, self.word_ids, self.sides = texts, word_ids, sides
        self.rules, self.units = rules, units
        self.offsets = offsets
        """Each word's `[start, end)` in its text."""
        self._last_cut: tuple[Fragmenter, Packed, Packed] | None = None

    @classmethod
    def read(
        cls,
        texts: Sequence[str],
        lexicon: Lexicon,
        unit: str,
        sides: int = 1,
        phrases: Sequence[Spans | None] = (),
    ) -> "Batch":
        word_ids, offsets = lexicon.read_with_offsets(texts)
        batch = cls(texts, word_ids, sides, lexicon.rules, None, offsets)
        if unit != "word":
            own = zip(texts, batch.offsets.split(), phrases or [None] * len(texts), strict=True)
            units = [
                unit_numbers(unit, text, words[:, 0], given, lexicon.rules)
                for text, words, given in own
            ]
            batch.units = Packed.of(units).values
        return batch

    @classmethod
    def of(
        cls, records: Sequence[Record], lexicon: Lexicon, unit: str, pairs: bool = False
    ) -> "Batch":
        texts = [text for record in records for text in record.texts]
        if len(texts) != (1 + pairs) * len(records):
            raise InputError(f"this model reads {'pairs of texts' if pairs else 'single texts'}")
        phrases = list(map(Record.phrase_spans, records)) if unit == "phrase" and not pairs else ()
        return cls.read(texts, lexicon, unit, 1 + pairs, phrases)

    def __len__(self) -> int:
        """The number of examples."""
        return len(self.texts) // self.sides

    def per_example(self, counts: Counts) -> Counts:
        """From a count for each text."""
        return counts if self.sides == 1 else np.asarray(counts.reshape(-1, self.sides).sum(1))

    def take(self, examples: NDArray[np.int64]) -> "Batch":
        """Some of the examples, by their rising rows."""
        if len(examples) == len(self):
            return self
        rows = (examples[:, None] * self.sides + np.arange(self.sides)).ravel()
        places = self.word_ids.places_of(rows)
        return Batch(
            [self.texts[row] for row in rows.tolist()],
            self.word_ids.at(places),
            self.sides,
            self.rules,
            None if self.units is None else self.units[places.values],
            self.offsets.at(places),
        )

    def spellings(self, fragmenter: Fragmenter, kept: Packed | None = None) -> Packed | None:
        """The character n-grams of the unknown words, or of those among `kept`, if there are any.

        Under a `vocab_size` there are none, since they would bring back the words it takes away.
        """
        if fragmenter.vocab_size is not None:
            return None
        words, offsets = self.word_ids, self.offsets
        if kept is not None and len(kept.values) < len(words.values):
            words, offsets = words.at(kept), offsets.at(kept)
        found = splitter_of(self.rules).spell(
            tuple(self.texts), offsets.values, words.values, words.lengths, fragmenter.unknown_row
        )
        return None if found is None else Packed(*found)

    def spellings_by_word(self, fragmenter: Fragmenter) -> Packed:
        """The same, with a length for each word of the batch."""
        places = np.flatnonzero(self.word_ids.values == fragmenter.unknown_row)
        rows, borders = (
            self.word_ids.ends.searchsorted(places, "right"),
            self.offsets.values[places],
        )
        words = [self.texts[row][a:b] for row, (a, b) in zip(rows, borders.tolist(), strict=True)]
        ones, lengths = np.ones(len(words), np.int64), np.zeros(len(self.word_ids.values), np.int64)
        word_ids, offsets = self.word_ids.values[places], borders - borders[:, :1]
        alone = Batch(words, Packed(word_ids, ones), 1, self.rules, None, Packed(offsets, ones))
        if not words or (found := alone.spellings(fragmenter)) is None:
            return Packed(np.zeros(0, np.uint32), lengths)
        lengths[places] = found.lengths
        return Packed(found.values, lengths)

    def discounted(
        self, logits: Logits, fragmenter: Fragmenter, words: Packed | None = None
    ) -> Logits:
        """The same array, made less sure where many of the words, or of these, are unknown."""
        own = self.word_ids if words is None else words
        fragmenter.discount(logits, own.values, self.per_example(own.lengths))
        return logits

    def cut(self, fragmenter: Fragmenter) -> "Fragments":
        """Give the texts' fragments. Stages that share a fragmenter share the work too."""
        if self._last_cut is None or self._last_cut[0] is not fragmenter:
            self._last_cut = fragmenter, *fragmenter.select(self.word_ids, self.units)
        fragments = Fragments(self, *self._last_cut)
        if fragmenter.pieces is None:
            return fragments
        return self._fitted(fragmenter, fragmenter.pieces, fragments)

    def _fitted(
        self, fragmenter: Fragmenter, pieces: Pieces, fragments: "Fragments"
    ) -> "Fragments":
        """Drop the worst words until each example fits. A pair's longer side gives way first."""
        encodings, sides = pieces.encode(fragments.texts()), pieces.sides
        sizes = np.array(list(map(len, encodings)), np.int64)
        over = (sizes > pieces.window).nonzero()[0]
        if not len(over):
            return replace(fragments, encodings=encodings)

        def encoded(examples: Counts, words: Counts, truncate: bool = False) -> list[Encoding]:
            part = self.take(examples)
            kept = fragmenter.select(part.word_ids, part.units, words.repeat(sides))
            return pieces.encode(Fragments(part, fragmenter, *kept).texts(), truncate)

        caps = fragments.kept.lengths.reshape(-1, sides).max(1)
        caps[over] = most_that_fit(
            caps[over],
            sizes[over],
            pieces.window,
            lambda rows, words: np.array(list(map(len, encoded(over[rows], words)))),
        )
        # A single word may be longer than the window.
        for example, own in zip(over, encoded(over, caps[over], truncate=True), strict=True):
            encodings[example] = own
        kept = fragmenter.select(self.word_ids, self.units, caps.repeat(sides))
        return Fragments(self, fragmenter, *kept, encodings)


@dataclass(slots=True)
class Fragments:
    batch: Batch
    fragmenter: Fragmenter
    kept: Packed
    """The kept words' places in the batch."""
    word_ids: Packed
    encodings: Sequence[Encoding] = ()
    """For a transformer: each example's pieces."""

    def texts(self) -> list[str]:
        return fragment_texts(self.batch.texts, self.batch.offsets, self.kept, self.batch.rules)

    def spans(self) -> list[Spans]:
        """For each text, the offsets of each run of consecutive kept words."""
        found: list[Spans] = spans(self.batch.offsets.values, self.kept.values, self.kept.lengths)
        return found


class Network(Protocol):
    def __call__(self, fragments: Fragments) -> Logits: ...

    def use_threads(self, count: int) -> int:
        """Gives how many batches the caller should then run at once."""
