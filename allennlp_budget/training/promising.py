"""The last step of training: the model's frontier, from its validation texts."""

from collections.abc import Sequence

import torch

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.evaluation.promises.certifying import frontier_of
from allennlp_budget.schema.frontier_format import packed
from allennlp_budget.schema.records import Record
from allennlp_budget.training.progress import counted


def frontiers(model: BudgetedModel, valid: Sequence[Record]) -> list[torch.Tensor]:
    """As the archive stores them: its own, and one without any frozen encoder."""
    found = [b"", b""]
    for light in range(1 + (model.frozen_encoder is not None)):
        with counted("Certifying", 100) as report:
            frontier = frontier_of(engine_of(model, bool(light)), valid, report)
        found[light] = packed(frontier.stored)
    return [torch.tensor(list(each), dtype=torch.uint8) for each in found]
