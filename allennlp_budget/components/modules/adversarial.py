from collections.abc import Callable

import torch
from torch import Tensor


def adversarial_shift(
    loss_at: Callable[[Tensor], Tensor], vectors: Tensor, lengths: Tensor, size: float
) -> Tensor:
    """The change of each example's vectors, of length `size`, that raises the loss fastest.

    Miyato et al. (2017). `vectors` is (words, dim), with the examples end to end.
    """
    vectors = vectors.detach().requires_grad_()
    [slope] = torch.autograd.grad(loss_at(vectors), vectors)
    example = torch.repeat_interleave(lengths)
    squares = slope.new_zeros(len(lengths)).index_add_(0, example, slope.square().sum(1))
    # What dropout has zeroed stays zero.
    return size * slope / (squares.sqrt()[example, None] + 1e-12) * (vectors != 0)
