"""From fragments that lie end to end to padded batches, and back."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Grouping = Callable[[NDArray[np.integer]], list[NDArray[np.int64]]]


def run_by_length(
    network: Callable[..., Tensor],
    vectors_at: Callable[[NDArray[np.int64]], Tensor],
    lengths: NDArray[np.int64],
    group: Grouping,
) -> Tensor:
    """Run `network` on batches of like length, and give one row for each example.

    `lengths` is (examples, sides), and the network gets a padded batch and a mask for each side.
    `vectors_at` gives the vectors at places in the run of all the words, and a zero vector for
    the place after the last. An empty fragment is read as one of those, so that there is always
    a word to pool.
    """
    starts, blank = lengths.cumsum().reshape(lengths.shape) - lengths, lengths.sum()

    def padded(batch: NDArray[np.int64], side: int) -> tuple[Tensor, Tensor]:
        # Shape: (words, batch). Time comes first in memory, as the LSTM kernel wants it.
        sizes = lengths[batch, side]
        step = np.arange(max(1, sizes.max()))[:, None]
        is_word = step < sizes
        vectors = vectors_at(np.where(is_word, starts[batch, side] + step, blank).ravel())
        mask = torch.from_numpy(is_word | (step == 0)).to(vectors.device)
        return vectors.view(*mask.shape, -1).transpose(0, 1), mask.T

    batches = group(lengths.max(1))
    sides = range(lengths.shape[1])
    results = torch.cat(
        [network(*(each for side in sides for each in padded(batch, side))) for batch in batches]
    )
    return results[torch.from_numpy(np.concatenate(batches).argsort()).to(results.device)]
