"""The best rows of a whole corpus, found exactly from scores on disk, in constant memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.corpora.filtering.shard import Mask
from allennlp_budget.corpora.scoring import Scores

_BLOCK = 2**18
_DIGIT_BITS = 16
_SIGN = np.uint64(1 << 63)


@dataclass
class Cutoff:
    """A shard keeps the rows above `score`, and the first `ties` of those that equal it."""

    score: float
    ties: float = np.inf

    def keeps(self, scores: Scores) -> Mask:
        """Call it on a shard's scores in order."""
        is_tie = scores == self.score
        is_kept: Mask = (scores > self.score) | (is_tie & (is_tie.cumsum() <= self.ties))
        self.ties -= int(is_tie.sum())
        return is_kept


def cutoffs_for(files: Sequence[Path], percent: float) -> list[Cutoff]:
    """Give each file's cutoff. Together they keep that share of the rows, to the nearest row."""
    total = sum(file.stat().st_size for file in files) // 8
    wanted = round(total * percent / 100)
    if not wanted:
        return [Cutoff(np.inf, 0) for _ in files]
    # The digits of the last kept score's key are found in turn, from the highest.
    prefix = 0
    for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
        counts = np.zeros(2**_DIGIT_BITS, np.int64)
        for scores in (block for file in files for block in _blocks(file)):
            keys = _keys(scores) >> np.uint64(shift)
            digits = keys[keys >> np.uint64(_DIGIT_BITS) == prefix].astype(np.uint16)
            np.add.at(counts, digits, 1)
        from_top = counts[::-1].cumsum()
        digit = len(counts) - 1 - int(from_top.searchsorted(wanted))
        wanted -= int(counts[digit + 1 :].sum())
        prefix = prefix << _DIGIT_BITS | digit
    key = np.array([prefix], np.uint64)
    score = float(np.where(key & _SIGN, key ^ _SIGN, ~key).view(np.float64)[0])
    cutoffs = []
    for file in files:
        ties = min(wanted, sum(int((block == score).sum()) for block in _blocks(file)))
        cutoffs.append(Cutoff(score, ties))
        wanted -= ties
    return cutoffs


def _blocks(file: Path) -> Iterator[Scores]:
    with file.open("rb") as stream:
        while len(block := np.fromfile(stream, np.float64, _BLOCK)):
            yield block


def _keys(scores: Scores) -> NDArray[np.uint64]:
    """Give whole numbers that are in the scores' order. Adding 0 makes -0 into 0."""
    bits = (scores + 0.0).view(np.uint64)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)
