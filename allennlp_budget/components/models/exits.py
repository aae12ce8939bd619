"""Answers from part of a transformer's layers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor

from allennlp_budget.components.models.piece_batches import ReadsPieces
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.task import Logits

_PENALTIES = np.logspace(-4, 1, 6)  # Of states of length 1.


class Exits(torch.nn.Module):
    """Linear heads on some layers' mean states. Each imitates the logits of the whole depth, and is
    fitted when the transformer is finished, so that it changes none of that one's answers."""

    def __init__(self) -> None:
        super().__init__()
        self.depths = StoredArray(np.zeros(0, np.int64), optional=True)
        self.heads = StoredArray(np.zeros(0, np.float32), optional=True)
        """(exits, dim + 1, labels). The last row is the bias."""

    def fit(
        self, depths: Sequence[int], states: Sequence[Matrix], logits: Logits, task: Task
    ) -> None:
        """`states` has, for each depth, what `mean_state` made of each text."""
        wanted = logits - task.of_classes.is_exclusive * logits.mean(1, keepdims=True)
        fits = [RidgeCV(_PENALTIES).fit(each.astype(np.float64), wanted) for each in states]
        self.depths.array = np.array(depths, np.int64)
        self.heads.array = np.array([np.vstack([e.coef_.T, e.intercept_]) for e in fits], "f")

    def at(self, depth: int, states: Tensor, mask: Tensor) -> Tensor:
        """The logits, from the states after so many layers."""
        head = self.heads.array[self.depths.array.tolist().index(depth)]
        weights, bias = (torch.tensor(each).to(states.device) for each in (head[:-1].T, head[-1]))
        return torch.nn.functional.linear(mean_state(states, mask), weights, bias)


def mean_state(states: Tensor, mask: Tensor) -> Tensor:
    """From (batch, pieces, dim) to (batch, dim), at length 1."""
    total = (states * mask.unsqueeze(2)).sum(1)
    return total * (total.square().sum(1, True) + 1e-9).rsqrt()


def layer_count(model: ReadsPieces) -> int:
    """It is 0 unless the layers are one list, and each gives a state for each piece of a text."""
    depths = range(1, len(layers_of(model)) + 1)
    [(_, given)] = model.pieces.batches(model.pieces.encode(["a b c"] * model.pieces.sides), 1, 0)
    inputs = [torch.from_numpy(each).to(model.transformer.device) for each in given.values()]
    with states_after(model, depths) as states, torch.no_grad():
        model.logits_of(*inputs)
    fits = [each.shape[:-1] for each in states] == [inputs[0].shape] * len(depths)
    return len(depths) if fits else 0


@contextmanager
def states_after(model: ReadsPieces, depths: Sequence[int]) -> Iterator[list[Tensor]]:
    """A list, to which a call of the transformer adds its states after so many layers."""
    found: list[Tensor] = []

    def note(_: object, __: object, output: Any) -> None:
        found.append(states_in(output))

    with ExitStack() as hooks:
        for depth in depths:
            hooks.enter_context(layers_of(model)[depth - 1].register_forward_hook(note))
        yield found


def states_in(output: Any) -> Tensor:
    """Of what a layer gives."""
    return output if isinstance(output, Tensor) else output[0]


def layers_of(model: ReadsPieces) -> list[torch.nn.Module]:
    count = getattr(model.transformer.config, "num_hidden_layers", 0)
    lists = (each for each in model.transformer.modules() if isinstance(each, torch.nn.ModuleList))
    fitting = [each for each in lists if len(each) == count]
    return list(fitting[0]) if len(fitting) == 1 else []
