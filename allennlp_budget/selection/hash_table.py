import numpy as np
from numpy.typing import NDArray

from allennlp_budget.text.hashes import Hashes

MISSING = -1


class HashTable:
    """Finds a whole array of hashes at once. It probes linearly, and is at most a quarter full."""

    def __init__(self, hashes: Hashes) -> None:
        bits = (4 * len(hashes) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        self._hashes = np.append(hashes, np.uint64(0))
        homes = (hashes >> self._shift).view(np.int64)
        order, steps = homes.argsort(), np.arange(len(hashes))
        self._slots = np.full(2**bits + len(hashes), MISSING, np.int32)
        # In the order of their homes, each takes its own or the slot after the one before it.
        self._slots[np.maximum.accumulate(homes[order] - steps) + steps] = order

    def find(self, hashes: Hashes) -> NDArray[np.int64]:
        """The place of each among the table's hashes, or `MISSING`."""
        slots = (hashes >> self._shift).view(np.int64)
        places = self._slots.take(slots).astype(np.int64)
        probing = ((self._hashes.take(places) != hashes) & (places != MISSING)).nonzero()[0]
        while len(probing):
            slots[probing] += 1
            found = places[probing] = self._slots.take(slots[probing])
            probing = probing[(self._hashes.take(found) != hashes[probing]) & (found != MISSING)]
        return places
