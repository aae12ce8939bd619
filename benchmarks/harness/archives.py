"""An archive through AllenNLP's own predictor and evaluation."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.models import Archive, load_archive
from allennlp.predictors import Predictor
from allennlp.training.util import evaluate
from more_itertools import chunked

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.parts import WORD_NETWORK
from allennlp_budget.quiet import import_quietly, silenced

Predict = Callable[[Sequence[str]], list[dict[str, Any]]]


def opened(archive: Path, alone: bool = False, **settings: Any) -> Archive:
    """`settings` replace the model's own. `alone` takes a joined model's network by itself."""
    import_quietly("components")
    torch.set_num_threads(1)
    with silenced():
        loaded = load_archive(archive, overrides={f"model.{k}": v for k, v in settings.items()})
    if alone:
        assert isinstance(loaded.model, WordModel)
        loaded.model.take_data(replace(loaded.model.data, weights={WORD_NETWORK: 1.0}))
    return loaded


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


def metrics(archive: Path, data: str, **settings: Any) -> dict[str, float]:
    """What `allennlp evaluate` gives."""
    loaded = opened(archive, **settings)
    with silenced():
        reader = loaded.validation_dataset_reader
        loader = MultiProcessDataLoader(reader, data, batch_size=256, max_instances_in_memory=2048)
        loader.index_with(loaded.model.vocab)
        return evaluate(loaded.model, loader)
