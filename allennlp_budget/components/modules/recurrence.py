"""The recurrence `state = keep * state + add`, whose gradient is the same recurrence backwards."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor


def recurrence(keep: Tensor, add: Tensor, is_backward: bool = False) -> Tensor:
    """Give the state after each step, from a state of zero. All three are (words, batch, dim)."""
    states: Tensor = _Recurrence.apply(keep.float(), add.float(), is_backward)
    return states


class _Recurrence(torch.autograd.Function):
    """Autograd would record several nodes for each word, and take far longer than the sums do."""

    @staticmethod
    def forward(context: Any, keep: Tensor, add: Tensor, is_backward: bool) -> Tensor:
        states = _scan(keep, add, is_backward)
        context.save_for_backward(keep, states)
        context.is_backward = is_backward
        return states

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        keep, states = context.saved_tensors
        step = -1 if context.is_backward else 1
        add_gradients = _scan(keep.roll(-step, 0), gradients, not context.is_backward)
        earlier_states = states.roll(step, 0)
        earlier_states[-1 if context.is_backward else 0] = 0
        return earlier_states.mul_(add_gradients), add_gradients, None


def _scan(keep: Tensor, add: Tensor, is_backward: bool) -> Tensor:
    states = add.clone(memory_format=torch.contiguous_format)
    steps = list(zip(states.unbind(), keep.unbind(), strict=True))[:: -1 if is_backward else 1]
    for (earlier, _), (state, factor) in pairwise(steps):
        state.addcmul_(factor, earlier)
    return states
