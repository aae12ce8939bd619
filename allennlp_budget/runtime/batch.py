"""Texts that have been split and looked up, once for all the stages that read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from allennlp_budget.files.records import Record, pair_of, phrases_of, text_of
from allennlp_budget.runtime.answers import Logits
from allennlp_budget.selection.fragment_text import fragment_texts
from allennlp_budget.selection.lexicon import Lexicon
from allennlp_budget.selection.packed import Packed
from allennlp_budget.selection.pieces import Encoding, Pieces
from allennlp_budget.selection.reading import Reading
from allennlp_budget.text.units import UnitNumbers, unit_numbers
from allennlp_budget.text.words import Offsets

Phrases = Sequence[Sequence[int]] | None


@dataclass(frozen=True)
class Batch:
    """A pair's two sides are two texts, in turn."""

    texts: Sequence[str]
    word_ids: Packed
    offsets: Offsets
    units: UnitNumbers | None

    @classmethod
    def read(
        cls, texts: Sequence[str], lexicon: Lexicon, unit: str, phrases: Sequence[Phrases] = ()
    ) -> "Batch":
        word_ids, offsets = lexicon.read(texts)
        if unit == "word":
            return cls(texts, word_ids, offsets, None)
        starts = Packed(offsets.starts, word_ids.lengths).split()
        sides = zip(texts, starts, phrases or [None] * len(texts), strict=True)
        units = Packed.of([unit_numbers(unit, *side) for side in sides])
        return cls(texts, word_ids, offsets, units.values)

    @classmethod
    def of_lines(
        cls, lines: Sequence[Record], lexicon: Lexicon, unit: str, is_pair: bool
    ) -> "Batch":
        if is_pair:
            return cls.read([side for line in lines for side in pair_of(line)], lexicon, unit)
        phrases = list(map(phrases_of, lines)) if unit == "phrase" else ()
        return cls.read(list(map(text_of, lines)), lexicon, unit, phrases)

    def take(self, rows: NDArray[np.int64]) -> "Batch":
        """Some of the texts, by their rising rows."""
        if len(rows) == len(self.texts):
            return self
        places = self.word_ids.places_of(rows)
        return Batch(
            [self.texts[row] for row in rows.tolist()],
            self.word_ids.at(places),
            Offsets(self.offsets.starts[places.values], self.offsets.ends[places.values]),
            None if self.units is None else self.units[places.values],
        )

    def cut(self, reading: Reading) -> "Fragments":
        fragments = Fragments(self, *reading.select(self.word_ids, self.units))
        if reading.pieces is None:
            return fragments
        encodings = reading.pieces.encode(fragments.texts())
        caps = self._fit(reading, reading.pieces, fragments.kept.lengths, encodings)
        if (caps < fragments.kept.lengths).any():
            return Fragments(self, *reading.select(self.word_ids, self.units, caps), encodings)
        return replace(fragments, encodings=encodings)

    def _fit(
        self, reading: Reading, pieces: Pieces, counts: NDArray[np.int64], encodings: list[Encoding]
    ) -> NDArray[np.int64]:
        """Drop the worst words until each of `encodings` fits the window; give the new counts."""
        sides, over = pieces.sides, np.arange(len(encodings))
        caps = counts.reshape(-1, sides).copy()
        while True:
            sizes = np.array([len(encodings[example]) for example in over.tolist()], np.int64)
            over, sizes = over[sizes > pieces.window], sizes[sizes > pieces.window]
            if not len(over):
                return caps.ravel()
            caps[over] = pieces.lowered(caps[over], sizes)
            part = self.take((over[:, None] * sides + np.arange(sides)).ravel())
            kept = reading.select(part.word_ids, part.units, caps[over].ravel())
            texts = chunked(Fragments(part, *kept).texts(), sides)
            for example, own in zip(over.tolist(), texts, strict=True):
                # A single word may be longer than the window.
                [encodings[example]] = pieces.encode(own, truncate=caps[example].max() <= 1)


@dataclass(frozen=True)
class Fragments:
    batch: Batch
    kept: Packed
    """The kept words' places in the batch."""
    word_ids: Packed
    encodings: Sequence[Encoding] = ()
    """For a transformer: each example's pieces."""

    def texts(self) -> list[str]:
        batch = self.batch
        return fragment_texts(batch.texts, batch.offsets, batch.word_ids.lengths, self.kept)


class Network(Protocol):
    def __call__(self, fragments: Fragments) -> Logits: ...

    def use_threads(self, count: int) -> int:
        """Gives how many batches the caller should then run at once."""
