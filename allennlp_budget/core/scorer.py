"""What the cut needs of a selector, and the selectors that need no network."""

import zlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed


class Scorer(Protocol):
    def score(self, texts: Packed) -> Scores:
        """One score for each word of the texts in turn. Higher scores are read first."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """A table with one score for each word type."""

    table: Scores

    def score(self, texts: Packed) -> Scores:
        return self.table.take(texts.values)


@dataclass(frozen=True, eq=False)
class InContext:
    """What the linear stage would miss without a word, there among its neighbours."""

    linear: NgramModel

    def score(self, texts: Packed) -> Scores:
        return self.linear.word_effects(texts)


@dataclass(frozen=True)
class FirstWords:
    def score(self, texts: Packed) -> Scores:
        return np.ones(len(texts.values), np.float32)  # The cut gives ties to the earlier word.


@dataclass(frozen=True)
class RandomWords:
    """The seed and a text's own words fix the draw, so a text always gets the same fragment."""

    seed: int

    def score(self, texts: Packed) -> Scores:
        draws = [
            np.random.default_rng([self.seed, zlib.crc32(text.tobytes())]).random(
                len(text), np.float32
            )
            for text in texts.split()
        ]
        return Packed.of(draws).values
