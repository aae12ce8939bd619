"""Runs of stages, each with the weights under which its probabilities are calibrated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.inference.cascade import Step
from allennlp_budget.inference.deciding import leads, weighted_sum
from allennlp_budget.inference.stages.stage import Costs, Stage
from allennlp_budget.schema.tasks.task import Codes

NEVER = 1e9
"""A threshold that no lead reaches."""
# Of fewer texts a stage often gets all right, and would then have all the say, and be too sure.
_FEW = 200


@dataclass(frozen=True, eq=False)
class Chain:
    """Its last stage, and what that makes of each text together with the `earlier` ones."""

    earlier: "Chain | None"
    stage: Stage
    weights: list[float]
    answers: Codes
    leads: NDArray[np.float64]
    costs: Costs
    """What the last stage adds."""
    loss: float

    @property
    def links(self) -> list["Chain"]:
        """Its first stage, its first two, and so on."""
        return [*(self.earlier.links if self.earlier else []), self]

    def policy(self, thresholds: NDArray[np.float64] | None = None) -> list[Step]:
        """Without thresholds every stage reads every text."""
        links = self.links
        own = [NEVER] * (len(links) - 1) if thresholds is None else thresholds.round(3).tolist()
        return [Step(e.stage, e.weights, t) for e, t in zip(links, [*own, 0.0], strict=True)]


def chains_of(sample: Sample) -> list[Chain]:
    """Every run of the sample's stages, in their order, in which each may follow the others."""
    chains: list[Chain] = []
    for stage in sample.logits:
        chains += [
            _longer(chain, stage, sample)
            for chain in (None, *chains)
            if chain is None or stage.may_follow([each.stage for each in chain.links])
        ]
    return chains


def most_accurate(chains: list[Chain], sample: Sample) -> Chain:
    """A few texts decide which chain is on top. Among those within a standard error of it,
    likelihood is the steadier guide, less Akaike's one for each weight."""
    measures = {chain: sample.task.measure(chain.answers, sample.truths) for chain in chains}
    top = max(measures.values(), key=np.sum)

    def is_tied(chain: Chain) -> bool:
        gaps = top - measures[chain]
        return bool(gaps.sum() <= np.linalg.norm(gaps))

    return min(filter(is_tied, chains), key=lambda chain: chain.loss + len(chain.weights))


def _longer(earlier: Chain | None, stage: Stage, sample: Sample) -> Chain:
    links, costs, task = earlier.links if earlier else [], sample.costs[stage], sample.task
    if earlier and stage.continues(earlier.stage):
        costs = costs - sample.costs[earlier.stage]
    logits = [*(sample.logits[each.stage] for each in links), sample.logits[stage]]
    equal = [1 / len(logits)] * len(logits)
    wanted = task.certain(sample.truths)
    weights = fitted_weights(task, logits, wanted, equal if len(wanted) < _FEW else None)
    total = weighted_sum(weights, logits)
    loss = float(task.misfit(total, wanted)[0].sum())
    return Chain(earlier, stage, weights, task.answers(total), leads(total, task.cuts), costs, loss)
