"""An AllenNLP archive as an `Engine`."""

from dataclasses import replace

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.inference.engine import Engine


def engine_of(model: BudgetedModel) -> Engine:
    dials = model.dials()
    scorers = {
        name: model.selectors.named(name).portable() or own for name, own in dials.scorers.items()
    }
    dials = replace(dials, scorers=scorers)
    # Torch takes one batch at a time, and a large one regroups by length into fewer calls.
    return Engine(model.lexicon, dials, model.joined(), model.task, batch_characters=2**21)
