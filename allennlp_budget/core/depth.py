"""A transformer that can stop after some of its layers, and go on from there."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.pieces import Inputs
from allennlp_budget.schema.tasks.task import Logits

Padded = NDArray[np.float32]
"""A batch's states, as (batch, pieces, dim)."""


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


def through_layers(
    batches: Iterable[tuple[NDArray[np.int64], Inputs]],
    run: Callable[[Inputs, Padded | None], tuple[Logits, Padded | None]],
    depth: int | None,
    states: States | None,
) -> tuple[Logits, States | None]:
    """`up_to`, given a way to `run` one padded batch from its earlier states to its later ones."""
    order, outputs, reached = [], [], list[Padded]()
    for rows, inputs in batches:
        is_piece, earlier = inputs["mask"] > 0, None
        if states is not None:
            own = np.concatenate(states.take(rows.tolist()).values)
            earlier = np.zeros((*is_piece.shape, own.shape[1]), own.dtype)
            earlier[is_piece] = own
        logits, later = run(inputs, earlier)
        order.append(rows)
        outputs.append(logits)
        if later is not None:
            reached += [each[own] for each, own in zip(later, is_piece, strict=True)]
    places = np.concatenate(order).argsort()
    states = None if depth is None else States(depth, reached).take(places.tolist())
    return np.concatenate(outputs)[places], states
