import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.hashes import Hashes

MISSING = -1
_EMPTY = np.iinfo(np.uint64).max


class HashTable:
    """Finds a whole array of hashes at once. It probes linearly, and is at most a quarter full.

    Its hashes lie in rising order, so a search ends at the first that is not smaller.
    """

    def __init__(self, hashes: Hashes) -> None:
        bits = (4 * len(hashes) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        order, steps = hashes.argsort(), np.arange(len(hashes))
        # Each takes its own slot, or the one after that of the hash before it.
        slots = np.maximum.accumulate(self._homes(hashes[order]) - steps) + steps
        size = max(2**bits, slots.max(initial=0) + 2)
        self._hashes = np.full(size, _EMPTY, np.uint64)
        self._places = np.full(size, MISSING, np.int32)
        self._hashes[slots], self._places[slots] = hashes[order], order

    def find(self, hashes: Hashes) -> NDArray[np.int32]:
        """The place of each among the table's hashes, or `MISSING`."""
        slots, is_found = self._probe(hashes)
        return np.where(is_found, self._places.take(slots), np.int32(MISSING))

    def hits(self, hashes: Hashes) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Faster where most are missing: which of them to heed, and what `find` gives for those."""
        slots, is_found = self._probe(hashes)
        which = is_found.nonzero()[0]
        return which, self._places.take(slots.take(which))

    def _homes(self, hashes: Hashes) -> NDArray[np.int64]:
        return (hashes >> self._shift).view(np.int64)

    def _probe(self, hashes: Hashes) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        slots = self._homes(hashes)
        met = self._hashes.take(slots)
        probing = (met < hashes).nonzero()[0]
        while len(probing):
            slots[probing] += 1
            met[probing] = following = self._hashes.take(slots[probing])
            probing = probing[following < hashes[probing]]
        return slots, met == hashes
