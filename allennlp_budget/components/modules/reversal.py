"""Reversing each text within its own length, so that padding still comes last."""

import torch
from torch import Tensor


def reversal(mask: Tensor) -> Tensor:
    """The order for `reordered`, from a (batch, words) mask. It is its own inverse."""
    batch, words = mask.shape
    step = torch.arange(words, device=mask.device).unsqueeze(1)
    source = torch.where(mask.T, mask.sum(1) - 1 - step, step)
    return (source * batch + torch.arange(batch, device=mask.device)).flatten()


def reordered(steps: Tensor, order: Tensor) -> Tensor:
    """`steps` is (words, batch, dim)."""
    return steps.flatten(0, 1).index_select(0, order).view_as(steps)
