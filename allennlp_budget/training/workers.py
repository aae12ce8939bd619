"""What the phases need under AllenNLP's `distributed`. In one process each part does nothing."""

from collections.abc import Iterator
from typing import TypeVar

import torch
import torch.distributed as dist
from allennlp.common.util import is_distributed
from allennlp.data import TensorDict
from allennlp.models import Model
from allennlp.nn.parallel import DdpWrappedModel, TorchDdpAccelerator
from allennlp.nn.util import dist_reduce

T = TypeVar("T")


def rank() -> int:
    return dist.get_rank() if is_distributed() else 0


def count() -> int:
    return dist.get_world_size() if is_distributed() else 1


def wait_for_all() -> None:
    if is_distributed():
        dist.barrier()


def largest(value: int) -> int:
    return int(dist_reduce(int(value), dist.ReduceOp.MAX))


def in_step(batches: Iterator[TensorDict], filler: TensorDict | None) -> Iterator[TensorDict]:
    """As many batches as the worker with the most has. Without a `filler`, the last is repeated.

    AllenNLP's trainer would stop with the shortest shard, and leave the others' last rows out.
    """
    if not is_distributed():
        yield from batches
        return
    last = None
    while True:
        batch = next(batches, None)
        if not largest(batch is not None):
            return
        last = last if batch is None else batch
        own = filler if batch is None and filler is not None else last
        assert own is not None, "every worker has a training text"
        yield own


class Accelerator(TorchDdpAccelerator):
    """Each phase trains only some of the parameters, which a config names as in one process."""

    def __init__(self, cuda_device: torch.device) -> None:
        super().__init__(find_unused_parameters=True, cuda_device=cuda_device)

    def wrap_model(self, model: Model) -> tuple[Model, DdpWrappedModel]:
        model, wrapped = super().wrap_model(model)
        # The wrapper's own names begin with "module.", which no pattern with a ^ would match.
        wrapped.model.named_parameters = model.named_parameters  # type: ignore[method-assign]
        return model, wrapped
