"""An export's frontier. A promise is made for the model that ships, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from allennlp_budget.evaluation.evaluator import model_labelled
from allennlp_budget.evaluation.promises.certifying import frontier_of, uncertified
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.export.converted import Converted, Say
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.frontier_format import StoredFrontier
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class Evidence:
    """What an export's promises can rest on."""

    valid: Sequence[Record]
    """The user's texts. They may have no labels."""
    run_valid: Sequence[Record]
    """Those that validated the source, if its run is at hand."""
    labeller: Engine
    """The whole model, whose answers stand in for missing labels."""
    is_labeller_right: bool
    """Whether those answers are the truth, as a kept classifier's were in training."""

    def can_certify(self, records: Sequence[Record]) -> bool:
        return bool(roles_of(records, self.labeller.seen).certifying)


def carried_over(kept: Pruned) -> StoredFrontier[Any] | None:
    """Give the source's policies, if they hold for an export of this data that rounds nothing."""
    frontier = kept.source.frontier
    if frontier is None or kept.vocab_size is not None:
        return None
    if not (frontier.holds_at(kept.source.dials) and frontier.holds_at(kept.data.dials)):
        return None
    has_exits = any(getattr(stage, "depth", None) for stage in frontier.stages.values())
    return None if has_exits else frontier.stored


def policies_for(
    kept: Pruned, converted: Converted, evidence: Evidence, say: Say
) -> StoredFrontier[Any] | None:
    """Give the best-founded policies that the export can have, if it can have any."""
    valid = evidence.valid
    old = carried_over(kept)
    is_unchanged = old is not None and not (converted.is_rounded and old.texts)
    if evidence.can_certify(valid) and not (is_unchanged and valid[0].label is None and old.texts):  # type: ignore[union-attr]
        return _certified(converted.model, valid, evidence, say)
    if is_unchanged:
        return old
    if evidence.can_certify(evidence.run_valid):
        say("Rounding changes the model, so it is certified again on the run's valid.jsonl")
        return _certified(converted.model, evidence.run_valid, evidence, say)
    if old is not None:
        say(
            "Rounding changes the model, so this export makes no promise. To certify it, give "
            "--valid; to keep the archive's promises, give --precision float"
        )
    return uncertified(converted.model).stored if old is not None or valid else None


def _certified(
    export: Engine, valid: Sequence[Record], evidence: Evidence, say: Say
) -> StoredFrontier[Any]:
    """Agreement with the labeller bounds a drop, but an error only if the labeller is right."""
    is_labelled = valid[0].label is not None
    if not is_labelled:
        say("The validation texts have no labels, so accuracy is agreement with the archive")
        valid = model_labelled(evidence.labeller, valid)
    if export.parts.linear is None and not export.task.pairs:
        say("The archive has no linear stage, so auto uses the network alone")
    stored = frontier_of(export, valid).stored
    if is_labelled or evidence.is_labeller_right:
        return stored
    return structs.replace(stored, tallies=[])
