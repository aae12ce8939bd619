"""Files that say a step is done. The first worker writes one and all read it, so they agree."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from allennlp_budget.training import workers
from allennlp_budget.training.checkpointer import save_atomically


def is_done(path: Path) -> bool:
    """All the workers look before any goes on, or a slow one might find a quick one's file."""
    return bool(workers.largest(path.exists()))


def save(path: Path, make: Callable[[], object]) -> None:
    workers.wait_for_all()
    if not workers.rank():
        save_atomically(make(), path)
    workers.wait_for_all()


def made_once(path: Path, make: Callable[[], object]) -> Any:
    if not is_done(path):
        save(path, make)
    return torch.load(path, map_location="cpu")
