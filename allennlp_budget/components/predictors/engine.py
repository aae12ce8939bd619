"""An AllenNLP archive as an `Engine`."""

from dataclasses import dataclass, replace

import torch

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.core.batch import Fragments
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class TorchNetwork:
    model: BudgetedModel

    def __call__(self, fragments: Fragments) -> Logits:
        with torch.inference_mode():
            return self.model.classify_cut(fragments).float().cpu().contiguous().numpy()

    def use_threads(self, count: int) -> int:
        torch.set_num_threads(count)
        return 1


def engine_of(model: BudgetedModel) -> Engine:
    dials = model.dials()
    scorers = {
        name: model.selectors.named(name).portable() or own for name, own in dials.scorers.items()
    }
    dials = replace(dials, scorers=scorers)
    # Torch takes one batch at a time, and a large one regroups by length into fewer calls.
    return Engine(model.lexicon, dials, TorchNetwork(model), model.task, batch_characters=2**21)
