"""From a model's parts to the stages that a policy names."""

from collections.abc import Collection
from typing import TypeVar

from allennlp_budget.core.parts import LINEAR, TRANSFORMER, WORD_NETWORK, Parts
from allennlp_budget.inference.stages.linear import LinearStage, StoredLinearStage
from allennlp_budget.inference.stages.network import NetworkStage, StoredNetworkStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.inference.stages.transformer import StoredTransformerStage, TransformerStage
from allennlp_budget.schema.export_format import GRAPH, LINEAR_FILE, TRANSFORMER_GRAPH

StoredStage = StoredLinearStage | StoredNetworkStage | StoredTransformerStage

T = TypeVar("T")


def load_stage(stored: StoredStage, parts: Parts) -> Stage:
    """Give the stage that an entry of a stored frontier describes."""
    if isinstance(stored, StoredLinearStage):
        return LinearStage(_present(parts.linear, LINEAR_FILE))
    if isinstance(stored, StoredNetworkStage):
        return NetworkStage(_present(parts.word_network, GRAPH), stored.budget, parts.has_student)
    transformer = _present(parts.transformer, TRANSFORMER_GRAPH)
    return TransformerStage(transformer, stored.budget, stored.depth)


def stages_at(budget: float, parts: Parts, roles: Collection[str]) -> list[Stage]:
    """Give the stage of each of these roles at a fixed budget, where it sees only the fragment.

    A word network that answers alone keeps its own logits, as in the papers.
    """
    stages: list[Stage] = []
    if LINEAR in roles:
        stages.append(LinearStage(_present(parts.linear, LINEAR_FILE), budget))
    if WORD_NETWORK in roles:
        network = _present(parts.word_network, GRAPH)
        stages.append(NetworkStage(network, budget, discounts_by="fragment" if stages else None))
    if TRANSFORMER in roles:
        stages.append(TransformerStage(_present(parts.transformer, TRANSFORMER_GRAPH), budget))
    return stages


def _present(part: T | None, file: str) -> T:
    if part is None:
        raise KeyError(file)
    return part
