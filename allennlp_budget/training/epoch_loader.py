import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, Instance, TensorDict, Vocabulary

from allennlp_budget.collector import collector_paused
from allennlp_budget.training import workers


def seed_everything(seed: str) -> None:
    random.seed(seed)
    np.random.seed(random.getrandbits(32))  # noqa: NPY002
    _seed_torch(random.getrandbits(63))


def _seed_torch(seed: int) -> None:
    """For each kind of device not in use, `torch.manual_seed` would format the whole stack."""
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)


class EpochLoader(DataLoader):
    """Reads the data anew for each epoch, and makes all of training's random draws repeatable.

    AllenNLP's loader runs the reader only once, which would freeze the sampled budgets. And its
    trainer resumes by fetching the finished batches without running them, which would leave
    dropout's generator in another state; so each batch seeds that generator itself.
    """

    def __init__(
        self,
        make_loader: Callable[[], DataLoader],
        vocab: Vocabulary,
        seed: str,
        min_batches: int = 1,
        instances: int | None = None,
    ) -> None:
        """`instances` is how many a reading gives this worker. A lazy loader does not know."""
        self._make_loader = make_loader
        self._vocab = vocab
        self._seed = f"{seed} worker {workers.rank()}" if workers.rank() else seed
        self._instances = instances
        self._min_batches = min_batches
        self._device = torch.device("cpu")
        self._readings = 0
        self._loader: DataLoader | None = None

    def __len__(self) -> int:
        batches = workers.largest(self._batches_in(self._current()))
        return batches and batches * math.ceil(self._min_batches / batches)

    def __iter__(self) -> Iterator[TensorDict]:
        """One epoch: as many whole readings of the data as it takes to reach `min_batches`."""
        batches = 0
        while batches < self._min_batches:
            loader = self._current()
            loader.set_target_device(self._device)
            seed = f"{self._seed} batches {self._readings}"
            self._readings += 1
            # A lazy loader reads anew by itself, and with `batches_per_epoch` it keeps its place.
            if getattr(loader, "max_instances_in_memory", None) is None:
                self._loader = None
            seed_everything(seed)
            seeds = random.Random(seed)
            for batch in workers.in_step(iter(loader), None):
                _seed_torch(seeds.getrandbits(63))
                batches += 1
                yield batch
            if not batches:
                raise ConfigurationError("the data_loader gives no batch; check its drop_last")

    def iter_instances(self) -> Iterator[Instance]:
        return self._current().iter_instances()

    def index_with(self, vocab: Vocabulary) -> None:
        self._vocab, self._loader = vocab, None

    def set_target_device(self, device: torch.device) -> None:
        self._device = device

    def _batches_in(self, loader: Any) -> int:
        chunk = getattr(loader, "max_instances_in_memory", None)
        if chunk is None or self._instances is None or loader.batches_per_epoch is not None:
            return len(loader)
        size = loader.batch_size or loader.batch_sampler.get_batch_size()
        if size is None:
            raise TypeError  # As a loader does whose length is unknown.
        chunks, rest = divmod(self._instances, chunk)
        return int(chunks * math.ceil(chunk / size) + math.ceil(rest / size))

    def _current(self) -> DataLoader:
        if self._loader is None:
            seed_everything(f"{self._seed} reading {self._readings}")
            with collector_paused():
                self._loader = self._make_loader()
                self._loader.index_with(self._vocab)
        return self._loader
