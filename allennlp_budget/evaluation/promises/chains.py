"""Runs of stages, each with the weights under which its probabilities are calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.inference.cascade import NEVER, Step
from allennlp_budget.inference.deciding import leads, weighted_sum
from allennlp_budget.inference.stages.stage import Costs, Stage
from allennlp_budget.schema.tasks.task import Codes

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

    @property
    def links(self) -> list["Chain"]:
        """Its first stage, its first two, and so on."""
        return [*(self.earlier.links if self.earlier else []), self]

    def policy(self, thresholds: NDArray[np.float64] | None = None) -> list[Step]:
        """Without thresholds every stage reads every text."""
        links = self.links
        own = [NEVER] * (len(links) - 1) if thresholds is None else thresholds.round(3).tolist()
        return [Step(e.stage, e.weights, t) for e, t in zip(links, [*own, 0.0], strict=True)]


def chains_of(sample: Sample, whole_weights: Sequence[float] | None = None) -> list[Chain]:
    """Give every run of the sample's stages, in their order, in which each may follow the others.

    The first is the most accurate: each part of the model on every word. If a fixed budget asks all
    of those too, it takes that policy's `whole_weights`, so that both give the same answers.
    """
    whole = [stage for stage in sample.logits if stage.budget in (None, 1)]
    chains: list[Chain] = []
    for stage in sample.logits:
        for earlier in None, *chains:
            stages = [each.stage for each in earlier.links] if earlier else []
            if stage.may_follow(stages):
                weights = whole_weights if [*stages, stage] == whole else None
                chains.append(_longer(earlier, stage, sample, weights))
    return sorted(chains, key=lambda chain: [each.stage for each in chain.links] != whole)


def _longer(
    earlier: Chain | None, stage: Stage, sample: Sample, weights: Sequence[float] | None
) -> Chain:
    task = sample.task
    logits = [sample.logits[each.stage] for each in (earlier.links if earlier else [])]
    logits.append(sample.logits[stage])
    if weights is None:
        start = [1 / len(logits)] * len(logits) if len(sample.truths) < _FEW else None
        weights = fitted_weights(task, logits, task.one_hot(sample.truths), start)
    total = weighted_sum(weights, logits)
    answers = task.answers(total)
    return Chain(
        earlier, stage, list(weights), answers, leads(total, task.cuts), sample.costs[stage]
    )
