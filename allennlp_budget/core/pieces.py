"""A transformer's word pieces. Words are selected first, and only those kept are split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.grouping import group_by_length
from allennlp_budget.core.piece_vocabulary import PieceVocabulary
from allennlp_budget.extras import need_extra

Encoding = Any
"""One example's pieces, as the `tokenizers` library gives them."""
Inputs = dict[str, NDArray[np.int64]]
"""`piece_ids`, `mask` and `type_ids`, each as (batch, pieces)."""

_MOST_SIZES = 8  # Each has tokenizers of its own.


@dataclass(frozen=True, eq=False)
class Pieces:
    tokenizer: str
    """What a `tokenizer.json` holds."""
    window: int
    """The most pieces that the model takes, with its special ones."""
    pad_id: int = 0
    pads_left: bool = False
    sides: int = 1
    pads: bool = True
    """If not, only texts of equal length share a batch."""
    order: NDArray[np.integer] | None = None
    """The ids from best to worst, if training has ranked them."""
    _smaller: dict[int, "Pieces"] = field(default_factory=dict, init=False)

    @cached_property
    def ranked(self) -> NDArray[np.integer]:
        if self.order is None:
            return np.array(PieceVocabulary(self.tokenizer).ranked({}), np.int32)
        return self.order

    @cached_property
    def least_size(self) -> int:
        return len(PieceVocabulary(self.tokenizer).needed())

    def knowing(self, size: int | None) -> "Pieces":
        """With only the best `size` pieces, or the fewest that it can do with."""
        if size is None or size >= len(self.ranked):
            return self
        if (smaller := self._smaller.get(size)) is None:
            order = self.ranked[: max(size, self.least_size)]
            tokenizer = PieceVocabulary(self.tokenizer).with_only(order.tolist())
            if len(self._smaller) >= _MOST_SIZES:
                self._smaller.clear()
            smaller = self._smaller[size] = replace(self, tokenizer=tokenizer, order=order)
        return smaller

    def encode(self, texts: Sequence[str], truncate: bool = False) -> list[Encoding]:
        """One encoding for each text, or for each two in turn if the model reads pairs."""
        encode = (self._truncating if truncate else self._plain).encode
        # The library refuses a lone surrogate.
        texts = [each.encode(errors="replace").decode() for each in texts]
        return [encode(*texts[row : row + self.sides]) for row in range(0, len(texts), self.sides)]

    def batches(
        self, encodings: Sequence[Encoding], most_pieces: int, call_cost: int
    ) -> Iterator[tuple[NDArray[np.int64], Inputs]]:
        """Padded batches of like length, each with its rows among `encodings`."""
        lengths = np.array([max(1, len(each)) for each in encodings])
        for rows in group_by_length(lengths, most_pieces, 0, call_cost * self.pads):
            own = [encodings[row] for row in rows.tolist()]
            yield (
                rows,
                {
                    "piece_ids": self.padded([each.ids for each in own], self.pad_id),
                    "mask": self.padded([[1] * size for size in lengths[rows].tolist()], 0),
                    "type_ids": self.padded([each.type_ids for each in own], 0),
                },
            )

    def padded(self, rows: Sequence[Sequence[int]], filler: int) -> NDArray[np.int64]:
        array = np.full((len(rows), max(1, *map(len, rows))), filler, np.int64)
        for target, row in zip(array, rows, strict=True):
            start = len(target) - len(row) if self.pads_left else 0
            target[start : start + len(row)] = row
        return array

    @cached_property
    def _plain(self) -> Any:
        return self._opened()

    @cached_property
    def _truncating(self) -> Any:
        tokenizer = self._opened()
        tokenizer.enable_truncation(self.window)
        return tokenizer

    def _opened(self) -> Any:
        need_extra("transformer", "a transformer", "tokenizers")
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer
