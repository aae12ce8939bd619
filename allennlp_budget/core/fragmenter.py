"""From a text's words to the fragment that the classifier sees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import PER_TEXT, CutRule, Positions, Scores, cut
from allennlp_budget.core.familiarity import discount
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.scorer import Scorer
from allennlp_budget.core.units import UnitNumbers
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.schema.tasks.task import Logits

Fragment = tuple[Positions, WordIds]
"""The kept words' positions and rows."""


@dataclass(frozen=True)
class Fragmenter:
    """Makes fragments at one setting of both dials: how many words are read, and known."""

    scorer: Scorer
    budget: Budget
    vocabulary: VocabularyOrder
    vocab_size: int | None
    unknown_row: int
    rule: CutRule = PER_TEXT
    pieces: Pieces | None = None
    """A transformer's. `Batch.cut` fits each fragment to their window."""
    usual_share: float | None = None
    """The share of a new text's words that should be known at this `vocab_size`."""
    share_at_size: float = 1.0
    """That share, over the one that the whole vocabulary has."""

    @property
    def reads_every_word(self) -> bool:
        """Whether it keeps all of a text that is within `max_words`."""
        return self.budget.fraction == 1 and self.rule.threshold is None

    def known(self, texts: Packed) -> Packed:
        """The texts, with each word beyond `vocab_size` made unknown."""
        if self.vocab_size is None:
            return texts
        knows = self.vocabulary.knows(texts.values, self.vocab_size)
        return Packed(np.where(knows, texts.values, self.unknown_row), texts.lengths)

    def discount(self, logits: Logits, words: WordIds, lengths: Positions) -> None:
        """Make each example's logits less sure, in place, if fewer words than usual are known."""
        if self.usual_share is not None:
            known = self.known(Packed(words, lengths)).values
            discount(logits, known, lengths, self.unknown_row, self.usual_share, self.share_at_size)

    def select(
        self, texts: Packed, units: UnitNumbers | None = None, caps: Positions | None = None
    ) -> tuple[Packed, Packed]:
        """The kept words' places in `texts`, and their rows. An unknown word is selected last."""
        texts = self.known(texts)
        if caps is None and self._keeps_all(texts):  # A selector may be slow, and has no say here.
            return Packed(np.arange(len(texts.values)), texts.lengths), texts
        kept = cut(Packed(self.scores(texts), texts.lengths), self.budget, units, self.rule, caps)
        return kept, texts.at(kept)

    def scores(self, known: Packed) -> Scores:
        scores = self.scorer.score(known)
        if self.vocab_size is None:
            return scores
        return np.where(known.values == self.unknown_row, np.float32(-np.inf), scores)

    def fragments(
        self, texts: Sequence[WordIds], units: Sequence[UnitNumbers | None] = ()
    ) -> list[Fragment]:
        """`select`, for texts that are held apart."""
        packed, numbers = Packed.of(texts), [each for each in units if each is not None]
        kept, word_ids = self.select(packed, np.concatenate(numbers) if numbers else None)
        positions = Packed(kept.values - packed.starts.repeat(kept.lengths), kept.lengths)
        return list(zip(positions.split(), word_ids.split(), strict=True))

    def _keeps_all(self, texts: Packed) -> bool:
        if not self.reads_every_word:
            return not len(texts.values)
        return len(texts.values) <= self.budget.cap or bool(texts.lengths.max() <= self.budget.cap)


def fragments_of(
    requests: Sequence[tuple[Fragmenter, WordIds, UnitNumbers | None]],
) -> list[Fragment]:
    """Cut each text by its own fragmenter. Texts with equal ones are scored together."""
    rows_of: defaultdict[Fragmenter, list[int]] = defaultdict(list)
    # Hashing a fragmenter is slow, and most batches have only one.
    for fragmenter, run in groupby(range(len(requests)), key=lambda row: requests[row][0]):
        rows_of[fragmenter] += run
    fragments: dict[int, Fragment] = {}
    for fragmenter, rows in rows_of.items():
        _, texts, units = zip(*(requests[row] for row in rows), strict=True)
        fragments.update(zip(rows, fragmenter.fragments(texts, units), strict=True))
    return [fragments[row] for row in range(len(requests))]
