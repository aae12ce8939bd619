"""The proposed policies, tested in their order on texts that had no say in them."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np
from scipy.special import expit

from allennlp_budget.evaluation.promises.bounds import upper_loss
from allennlp_budget.evaluation.promises.candidates import Sample, stages_of
from allennlp_budget.evaluation.promises.chains import NEVER
from allennlp_budget.evaluation.promises.ordering import Proposal, proposals_of
from allennlp_budget.evaluation.promises.roles import by_role
from allennlp_budget.inference.abstention import levels_of
from allennlp_budget.inference.cascade import Policy, Step
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import Frontier, stored_dials
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.frontier_format import (
    StoredDials,
    StoredFrontier,
    StoredPolicy,
    StoredStep,
    StoredTally,
)
from allennlp_budget.schema.records import Record

_MOST_CHOOSING = 3000
# The cheapest policy that is expected to lose no more than each of these can also abstain.
_TALLIED_DROPS = 0, 0.1, 0.2, 0.5, 2


def frontier_of(
    engine: Engine, valid: Sequence[Record], report: Callable[[int], None] = lambda _: None
) -> Frontier:
    """With too few texts it has one policy, which reads everything. `report` gets percentages."""
    stages, (choosing, certifying) = stages_of(engine), by_role(valid)
    dials = stored_dials(engine.dials)
    if not certifying:
        return _uncertified(_whole(engine, stages), dials)
    choosing, done = choosing[:_MOST_CHOOSING], 0

    def advance(texts: int) -> None:
        nonlocal done
        done += texts
        report(100 * done // (len(choosing) + len(certifying)))

    advance(0)
    chooser = Sample.of(choosing, stages, engine, advance)
    proposals = proposals_of(chooser, len(certifying))
    used = {step.stage for each in proposals for step in each.policy}
    certifier = Sample.of(certifying, [each for each in stages if each in used], engine, advance)
    return certified(proposals, chooser, certifier, dials)


def certified(
    proposals: Sequence[Proposal], chooser: Sample, certifier: Sample, dials: StoredDials
) -> Frontier:
    """A policy's bound is the largest so far. So whatever `max_drop` is asked for, the policies
    within it are those that a test in fixed sequence passes before its first failure."""
    texts, policies, tallies, bound = len(certifier.truths), [], [], 0.0
    tallied = {
        max(n for n, e in enumerate(proposals) if e.expected_drop <= d) for d in _TALLIED_DROPS
    }
    best = certifier.answers_of(proposals[0].policy)
    for place, proposal in enumerate(proposals):
        if place:
            answers = certifier.answers_of(proposal.policy)
            own = upper_loss(certifier.task, best, answers, certifier.truths)
            bound = min(100, max(bound, ceil(1e4 * own) / 100))
        policies.append(_stored(proposal.policy, bound, proposal.cost))
        if place == 0 or place in tallied:
            (counts, size), (expected, _) = (
                _counts(proposal.policy, e) for e in (certifier, chooser)
            )
            drop = proposal.expected_drop
            tallies.append(StoredTally(policies[-1], counts, expected, drop, size))
    # A cheaper policy with the same bound would always be taken instead.
    policies = list({each.max_drop: each for each in policies}.values())
    names = {
        step.stage for each in [*policies, *(t.policy for t in tallies)] for step in each.steps
    }
    stages = {stage.name: stage for stage in certifier.logits if stage.name in names}
    kinds = {name: stage.stored() for name, stage in stages.items()}
    return Frontier(StoredFrontier(kinds, policies, tallies, texts, dials), stages)


def _whole(engine: Engine, stages: Sequence[Stage]) -> Policy:
    """What budget 1 gives."""
    parts = engine.network
    if not parts.light_weights:
        return [Step(stages[-1])]
    network = next(each for each in stages if each.budget == 1)
    steps = [Step(stages[0], [1.0], NEVER), Step(network, parts.light_weights, NEVER)]
    return [*steps, Step(stages[-1], parts.weights)] if parts.encoder else steps


def _uncertified(policy: Policy, dials: StoredDials) -> Frontier:
    stored = _stored(policy, 0, 0)
    tally = StoredTally(stored, [], [], 0)
    kinds = {step.stage.name: step.stage.stored() for step in policy}
    stages = {step.stage.name: step.stage for step in policy}
    return Frontier(StoredFrontier(kinds, [stored], [tally], 0, dials), stages)


def _stored(policy: Policy, bound: float, cost: float) -> StoredPolicy:
    steps = [StoredStep(each.stage.name, list(each.weights), each.threshold) for each in policy]
    return StoredPolicy(steps, float(bound), float(f"{cost:.4g}"))


def _counts(policy: Policy, sample: Sample) -> tuple[Any, float]:
    """And their clustering: how much more the mistakes vary by text than by label (Kish, 1965)."""
    claims = sample.task.claims(sample.answered_by(policy))
    if not len(claims.rows):
        return [], 1.0
    is_wrong = 1 - sample.task.certain(sample.truths)[claims.rows, claims.places]
    kinds, places = np.unique([claims.places, levels_of(claims)], axis=1, return_inverse=True)
    given, wrong = (np.bincount(places.ravel(), each) for each in (None, is_wrong))
    surprises = is_wrong - expit(-claims.log_odds)
    by_text, by_label = (
        np.square(e).sum() for e in (np.bincount(claims.rows, surprises), surprises)
    )
    clustering = max(1.0, round(float(by_text / (by_label + 1e-12)), 2))
    return np.column_stack([*kinds, given, wrong]).astype(int).tolist(), clustering
