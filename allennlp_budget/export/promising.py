"""An export's frontier. A promise is made for the model that ships, or not at all."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import torch

from allennlp_budget.evaluation.evaluator import model_labelled
from allennlp_budget.evaluation.promises.certifying import frontier_of, uncertified
from allennlp_budget.evaluation.promises.summary import promised
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.schema.records import Record


def certified_anew(
    export: Engine,
    archive: Engine,
    valid: Sequence[Record],
    is_own_truth: bool,
    max_drop: float | None,
    say: Callable[[str], None],
) -> Frontier:
    """Certify the export. Texts without labels get the archive's answers for the whole texts.

    Agreement with those bounds a drop, but it bounds an error only if the archive `is_own_truth`.
    """
    is_labelled = valid[0].label is not None
    if not is_labelled:
        say("The validation texts have no labels, so accuracy is agreement with the archive")
        valid = model_labelled(archive, valid)
    if export.pieces:
        export.use_threads(torch.get_num_threads())
    if export.network.linear is None and not export.task.pairs:
        say("The archive has no linear stage, so auto uses the network alone")
    frontier = frontier_of(export, valid).with_usual_drop(max_drop)
    say(promised(frontier))
    return frontier if is_labelled or is_own_truth else frontier.without_tallies()


def without_promises(
    export: Engine, max_drop: float | None, say: Callable[[str], None]
) -> Frontier:
    """Give the frontier of an export that was rounded, and has no texts to be certified on."""
    say(
        "Rounding changes the model, so auto reads everything and cannot abstain; to certify the "
        "export, give --valid, or keep the archive's promises with --precision float"
    )
    return uncertified(export).with_usual_drop(max_drop)


def carried_over(
    export: Engine, own: Frontier, max_drop: float | None, say: Callable[[str], None]
) -> Frontier | None:
    """Give the archive's `own` frontier, for an export that answers as the archive does."""
    with suppress(ValueError):  # Some transformers cannot be cut at their exits.
        frontier = Frontier.over(own.stored, export.network).with_usual_drop(max_drop)
        say(promised(frontier))
        return frontier
    say("The archive's frontier needs its exits; for auto, give --valid and --max-drop")
    return None
