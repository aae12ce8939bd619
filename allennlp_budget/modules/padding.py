"""From fragments that lie end to end to padded batches, and back."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.selection.batches import group_by_length


def run_by_length(
    network: Callable[..., Tensor], vectors: Tensor, lengths: NDArray[np.int64]
) -> Tensor:
    """Run `network` on batches of like length, and give one row for each example.

    `lengths` is (examples, sides), and the network gets a padded batch and a mask for each side.
    An empty fragment is read as one zero vector, so that there is always a word to pool.
    """
    vectors = torch.cat([vectors, vectors.new_zeros(1, vectors.size(1))])
    starts = lengths.cumsum().reshape(lengths.shape) - lengths
    batches = group_by_length(lengths.max(1).tolist())
    results = []
    for batch in batches:
        sides = zip(starts[batch].T, lengths[batch].T, strict=True)
        results.append(network(*(each for side in sides for each in _padded(vectors, *side))))
    order = torch.from_numpy(np.concatenate(batches).argsort()).to(vectors.device)
    return torch.cat(results)[order]


def _padded(
    vectors: Tensor, starts: NDArray[np.int64], lengths: NDArray[np.int64]
) -> tuple[Tensor, Tensor]:
    # Shape: (words, batch). Time comes first in memory, as the LSTM kernel wants it.
    step = np.arange(max(1, lengths.max()))[:, None]
    is_word = step < lengths
    rows = torch.from_numpy(np.where(is_word, starts + step, len(vectors) - 1)).to(vectors.device)
    mask = torch.from_numpy(is_word | (step == 0)).to(vectors.device)
    padded = vectors.index_select(0, rows.flatten()).view(*rows.shape, -1)
    return padded.transpose(0, 1), mask.T
