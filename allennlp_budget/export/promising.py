"""An export's frontier: certified on `--valid`, or else its archive's."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import torch

from allennlp_budget.evaluation.promises.certifying import frontier_of
from allennlp_budget.evaluation.promises.summary import promised
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.schema.records import Record


def certified_anew(
    export: Engine, valid: Sequence[Record], max_drop: float | None, say: Callable[[str], None]
) -> Frontier:
    if export.pieces:
        export.use_threads(torch.get_num_threads())
    if export.network.linear is None and not export.task.pairs:
        say("The archive has no linear stage, so auto uses the network alone")
    frontier = frontier_of(export, valid).with_usual_drop(max_drop)
    say(promised(frontier))
    return frontier


def carried_over(
    export: Engine,
    own: Frontier,
    is_float: bool,
    max_drop: float | None,
    say: Callable[[str], None],
) -> Frontier | None:
    with suppress(ValueError):  # Some transformers cannot be cut at their exits.
        frontier = Frontier.over(own.stored, export.network).with_usual_drop(max_drop)
        say(promised(frontier))
        if not is_float and frontier.stored.texts:
            say("That was the archive, before rounding; give --valid to certify the export itself")
        return frontier
    say("The archive's frontier needs its exits; for auto, give --valid and --max-drop")
    return None
