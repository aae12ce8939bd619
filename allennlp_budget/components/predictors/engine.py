"""An AllenNLP archive as an `Engine`."""

from dataclasses import replace

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import Frontier


def engine_of(model: BudgetedModel, light: bool = False) -> Engine:
    """A `light` one leaves a frozen encoder out."""
    dials = model.dials()
    scorers = {
        name: model.selectors.named(name).portable() or own for name, own in dials.scorers.items()
    }
    dials = replace(dials, scorers=scorers)
    parts, stored = model.joined(), model.frontier.array
    if light and parts.encoder:
        parts, stored = parts.light(), model.light_frontier.array
    frontier = Frontier.load(stored.tobytes(), parts) if len(stored) else None
    # The folds speak for a model only if the parts that they fitted have most of the say.
    is_as_folded = model.join is not None and not (light and model.frozen_encoder)
    # Torch takes one batch at a time, and a large one regroups by length into fewer calls.
    return Engine(
        model.lexicon,
        dials,
        parts,
        model.task,
        frontier,
        batch_characters=2**21,
        columns=model.columns,
        seen=model.seen_texts(),
        cross_validation=model.cross_validation() if is_as_folded else None,
    )
