"""From fragments that lie end to end to padded batches, and back."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from allennlp_budget.selection.batches import group_by_length


def run_by_length(
    network: Callable[[Tensor, Tensor], Tensor], vectors: Tensor, lengths: Sequence[int]
) -> Tensor:
    """Call `network(padded, mask)` on batches of like length. Gives one row for each fragment.

    An empty fragment is read as one zero vector, so that a network always has a word to pool.
    """
    blank = len(vectors)
    vectors = torch.cat([vectors, vectors.new_zeros(1, vectors.size(1))])
    sizes = np.array(lengths)
    starts = sizes.cumsum() - sizes
    batches = group_by_length(lengths)
    results = []
    for batch in batches:
        # Shape: (words, batch). Time comes first in memory, as the LSTM kernel wants it.
        step = np.arange(max(1, lengths[batch[0]]))[:, None]
        is_word = step < sizes[batch]
        rows = torch.from_numpy(np.where(is_word, starts[batch] + step, blank)).to(vectors.device)
        mask = torch.from_numpy(is_word | (step == 0)).to(vectors.device)
        padded = vectors.index_select(0, rows.flatten()).view(*rows.shape, -1)
        results.append(network(padded.transpose(0, 1), mask.T))
    order = torch.from_numpy(np.concatenate(batches).argsort()).to(vectors.device)
    return torch.cat(results)[order]
