"""Labels for unlabelled texts, from a classifier that is already trained."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training import Trainer
from msgspec.structs import replace

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.components.readers.header import replace_entries
from allennlp_budget.core.dials import WORDS
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import TASK_KINDS
from allennlp_budget.training.progress import counted
from allennlp_budget.training.resumable_rows import write_labelled
from allennlp_budget.fitting.teaching import answered_by
from allennlp_budget.training.texts import Texts


def label_with_model(
    lazy_model: Lazy[Model],
    cuda_device: int | None,
    readers: dict[str, DatasetReader],
    paths: dict[str, Any],
    folder: Path,
) -> None:
    """Point each of `paths` and its reader at a model-labelled copy in `folder`."""

    @cache
    def model(task: str) -> BudgetedModel:
        device, vocab = Trainer(cuda_device=cuda_device).cuda_device, Vocabulary()
        replace_entries(vocab, TASK_KINDS[task].namespace, [])
        built = lazy_model.construct(vocab=vocab)
        assert isinstance(built, BudgetedModel)
        return built.to(device)

    if lazy_model._params.get("type", None) != "budget_fine_tuned":
        raise ConfigurationError('"labels_from_model" needs the model "budget_fine_tuned"')
    for name, path in paths.items():
        texts, copy = Texts(readers[name], path), folder / f"{name}.jsonl"
        base = texts.base("labels_from_model")
        if not copy.exists():
            _write(model(base.task), base.without_labels(path), copy)
        readers[name], paths[name] = texts.at(copy, base.task).reader, str(copy)


def _write(model: BudgetedModel, records: Iterable[Record], path: Path) -> None:
    """Write each text with the model's answer for it. After an interruption it goes on.

    The selectors have learned nothing yet, so a text is read from its start, as far as it fits.
    """
    engine, records = engine_of(model.eval()), list(records)

    def labelled(chunk: list[Record]) -> list[Record]:
        return answered_by(engine, [replace(each, label=None, probs=None) for each in chunk], WORDS)

    with counted("The model labels the texts", len(records)) as report:
        write_labelled(path, records, labelled, report)
