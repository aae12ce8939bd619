"""Files that say a step is done. The first worker writes one and all read it, so they agree."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch

from allennlp_budget.atomic import atomic_path
from allennlp_budget.training import workers

T = TypeVar("T")

# They are the run's own files, and hold more than tensors.
_TRUSTED: dict[str, Any] = {} if torch.__version__ < "1.13" else {"weights_only": False}


def is_done(path: Path) -> bool:
    """All the workers look before any goes on, or a slow one might find a quick one's file."""
    return bool(workers.largest(path.exists()))


def on_first_worker(act: Callable[[], object]) -> None:
    """Let the first worker act while the others wait."""
    workers.wait_for_all()
    if not workers.rank():
        act()
    workers.wait_for_all()


def save(path: Path, make: Callable[[], object]) -> None:
    def write() -> None:
        made = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            torch.save(made, scratch, pickle_protocol=pickle.HIGHEST_PROTOCOL)

    on_first_worker(write)


def load(path: Path) -> Any:
    return torch.load(path, map_location="cpu", **_TRUSTED)


def made_once(path: Path, make: Callable[[], T]) -> T:
    """Give what `make` gives on the first worker, or gave in a run that was interrupted."""
    if not is_done(path):
        save(path, make)
    made: T = load(path)
    return made


def made_once_by_all(path: Path, make: Callable[[], T]) -> T:
    """Do the same for a step in which every worker takes part."""
    if not is_done(path):
        own = make()
        save(path, lambda: own)
    made: T = load(path)
    return made
