"""Labels for unlabelled texts, from a classifier that is already trained."""

import json
import logging
import os
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.common.tqdm import Tqdm
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training import Trainer
from more_itertools import chunked

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.core.dials import WORDS
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.training.progress import note_labelled

logger = logging.getLogger(__name__)

_CHUNK = 256


def label_with_model(
    lazy_model: Lazy[Model],
    cuda_device: int | None,
    readers: dict[str, DatasetReader],
    paths: dict[str, Any],
    folder: Path,
) -> None:
    """Point each of `paths` and its reader at a model-labelled copy in `folder`."""

    @cache
    def model() -> BudgetedModel:
        device = Trainer(cuda_device=cuda_device).cuda_device
        built = lazy_model.construct(vocab=Vocabulary())
        assert isinstance(built, BudgetedModel)
        return built.to(device)

    if lazy_model._params.get("type", None) != "budget_fine_tuned":
        raise ConfigurationError('"labels_from_model" needs the model "budget_fine_tuned"')
    for name, path in paths.items():
        reader, copy = readers[name], folder / f"{name}.jsonl"
        base = reader.base_reader if isinstance(reader, FragmentReader) else reader
        if not isinstance(base, LabelledTextsReader):
            raise ConfigurationError('"labels_from_model" needs the reader "labelled_texts"')
        if not copy.exists():
            _write(model(), base.without_labels(path), copy)
        own = LabelledTextsReader()
        readers[name] = reader.with_base(own) if isinstance(reader, FragmentReader) else own
        paths[name] = str(copy)


def _write(model: BudgetedModel, records: Iterable[Record], path: Path) -> None:
    """Write each text with the model's label for it. After an interruption it goes on.

    The selectors have learned nothing yet, so a text is read from its start, as far as it fits.
    """
    unfinished = path.with_suffix(".unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    engine, done = engine_of(model.eval()), _whole_lines(unfinished)
    logger.info("Labelling texts with the model, into %s", path)
    with unfinished.open("a", encoding="utf-8") as file:
        for chunk in chunked(Tqdm.tqdm(islice(records, done, None), initial=done), _CHUNK):
            predictions = engine.predict(chunk, Settings(1, selector=WORDS), with_spans=False)
            for record, prediction in zip(chunk, predictions, strict=True):
                file.write(json.dumps(record.row() | {"label": prediction.label}) + "\n")
            file.flush()
            done += len(chunk)
            note_labelled(done)
    unfinished.replace(path)


def _whole_lines(path: Path) -> int:
    """How many there are. Half a line at the end is cut off."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        sizes = [len(line) for line in file if line.endswith(b"\n")]
    os.truncate(path, sum(sizes))
    return len(sizes)
