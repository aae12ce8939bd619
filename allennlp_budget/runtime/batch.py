"""Texts that have been split and looked up, once for all the stages that read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.runtime.answers import Logits
from allennlp_budget.selection.lexicon import Lexicon
from allennlp_budget.selection.packed import Packed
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
        return Fragments(self, *reading.select(self.word_ids, self.units))


@dataclass(frozen=True)
class Fragments:
    batch: Batch
    kept: Packed
    """The kept words' places in the batch."""
    word_ids: Packed


class Network(Protocol):
    def __call__(self, fragments: Fragments) -> Logits: ...

    def use_threads(self, count: int) -> int:
        """Gives how many batches the caller should then run at once."""
