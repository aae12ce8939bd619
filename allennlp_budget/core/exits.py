"""A transformer's answers from some of its layers. Only format version 2 has such exits."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from allennlp_budget.core.batch import Fragments
from allennlp_budget.schema.tasks.task import Logits


class Exits:
    """One pass through the layers gives every exit's logits, and the later stages look theirs up.

    `depths` has the number of layers at each exit, and then that of all the layers.
    `logits_by_depth` gives the logits at each of those, as (examples, depths, outputs).
    """

    def __init__(
        self, depths: Sequence[int], logits_by_depth: Callable[[Fragments], Logits]
    ) -> None:
        self.depths = depths
        self._logits_by_depth = logits_by_depth
        self._last_pass = threading.local()

    def logits(self, fragments: Fragments, depth: int | None) -> Logits:
        """Give the logits after so many layers, or with None after all."""
        keys = [tuple(encoding.ids) for encoding in fragments.encodings]
        known = getattr(self._last_pass, "logits", {})
        if not all(key in known for key in keys):
            known = dict(zip(keys, self._logits_by_depth(fragments), strict=True))
            self._last_pass.logits = known
        place = -1 if depth is None else self.depths.index(depth)
        return np.array([known[key][place] for key in keys], np.float32)
