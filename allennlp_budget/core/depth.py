"""A transformer that can stop after some of its layers, and go on from there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Fragments
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class States:
    depth: int
    """The number of layers that they have been through."""
    values: Sequence[NDArray[np.float32]]
    """For each example, (pieces, dim)."""

    def take(self, examples: Sequence[int]) -> "States":
        return States(self.depth, [self.values[row] for row in examples])


@runtime_checkable
class Layered(Protocol):
    depths: Sequence[int]
    """Those of its exits, and then its own. Without exits there are none."""

    def up_to(
        self, fragments: Fragments, depth: int | None, states: States | None = None
    ) -> tuple[Logits, States | None]:
        """An exit's logits, and the states there. None is the whole depth, and gives no states."""
