"""An archive through AllenNLP's own predictor and evaluation."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.models import Archive, load_archive
from allennlp.predictors import Predictor
from allennlp.training.util import evaluate
from more_itertools import chunked

from allennlp_budget.quiet import import_quietly, silenced

Predict = Callable[[Sequence[str]], list[dict[str, Any]]]


def opened(archive: Path, cuda_device: int = -1, **settings: Any) -> Archive:
    """Load an archive with `settings` in place of its model's own."""
    import_quietly("components")
    torch.set_num_threads(1)
    overrides = {f"model.{name}": value for name, value in settings.items()}
    with silenced():
        return load_archive(archive, cuda_device, overrides)


_shared = lru_cache(8)(opened)


def predictor(
    archive: Path, budget: float = 1, selector: str | None = None, **settings: Hashable
) -> Predict:
    """What `allennlp predict --batch-size 512` does."""
    own = {"budget": budget, "selector": selector}
    predict = Predictor.from_archive(
        _shared(archive, **settings), extra_args=own
    ).predict_batch_json
    return lambda texts: [
        output for batch in chunked(texts, 512) for output in predict([{"text": t} for t in batch])
    ]


def metrics(archive: Path, data: str, cuda_device: int = -1, **settings: Any) -> dict[str, float]:
    """What `allennlp evaluate` gives."""
    loaded = opened(archive, cuda_device, **settings)
    with silenced():
        reader = loaded.validation_dataset_reader
        loader = MultiProcessDataLoader(reader, data, batch_size=256, max_instances_in_memory=2048)
        loader.index_with(loaded.model.vocab)
        return evaluate(loaded.model, loader, cuda_device)
