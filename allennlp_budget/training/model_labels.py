"""Labels for unlabelled texts, from a classifier that is already trained."""

from pathlib import Path

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from msgspec.structs import replace

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.header import replace_entries
from allennlp_budget.core.dials import WORDS
from allennlp_budget.fitting.teaching import ModelTeacher, taught_on_disk
from allennlp_budget.schema.tasks import TASK_KINDS
from allennlp_budget.training.progress import counted
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.trainers import settings_of


def labelled_by_model(
    lazy_model: Lazy[Model], kind: str, device: torch.device, sets: dict[str, Texts], folder: Path
) -> dict[str, Texts]:
    """Give each set of texts with the model's answers as its labels, which `folder` keeps.

    The selectors have learned nothing yet, so a text is read from its start, as far as it fits.
    """
    if settings_of(lazy_model).get("type") != "budget_fine_tuned":
        raise ConfigurationError('"labels_from_model" needs the model "budget_fine_tuned"')
    vocab = Vocabulary()
    replace_entries(vocab, TASK_KINDS[kind].namespace, [])
    model = lazy_model.construct(vocab=vocab)
    assert isinstance(model, BudgetedModel)
    task = model.task.of_classes
    teacher = ModelTeacher(model.to(device).eval().engine(), task, WORDS)

    labelled = {}
    for name, texts in sets.items():
        given = texts.own_reader("labels_from_model").without_labels(texts.path)
        records = [replace(record, label=None, probs=None) for record in given]
        with counted("The model labels the texts", len(records)) as report:
            records = taught_on_disk(folder / f"{name}.jsonl", records, teacher, task, report)
        labelled[name] = texts.replaced_by(records)
    return labelled
