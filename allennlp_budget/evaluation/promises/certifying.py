"""The proposed policies, tested in their order on texts that had no say in them."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from more_itertools import split_into
from scipy.special import expit

from allennlp_budget.core.parts import LINEAR
from allennlp_budget.evaluation.promises.bounds import upper_loss
from allennlp_budget.evaluation.promises.candidates import Sample, stages_of
from allennlp_budget.evaluation.promises.ordering import Proposal, proposals_of
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.inference.abstention import levels_of
from allennlp_budget.inference.cascade import Policy, together
from allennlp_budget.inference.catching import ANY_RIVAL, MOST_RIVALS, catch_levels
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import Frontier, stored_dials
from allennlp_budget.inference.repeats import Failures, failures_to_bound
from allennlp_budget.schema.frontier_format import (
    Counts,
    StoredCatches,
    StoredDials,
    StoredFrontier,
    StoredPolicy,
    StoredStep,
    StoredTally,
    Truths,
)
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.task import Codes, Measures

_MOST_CHOOSING = 3000
# The cheapest policy that is expected to lose no more than each of these can also abstain.
_TALLIED_DROPS = 0, 0.1, 0.2, 0.5, 2


class Evidence(NamedTuple):
    """What the stages make of the validation rows that test a policy, by the rows' roles."""

    certifying: Sample
    copies: Sample
    seen: Sample


def frontier_of(
    engine: Engine, valid: Sequence[Record], report: Callable[[int], None] = lambda _: None
) -> Frontier:
    """With too few texts it has one policy, which reads everything. `report` gets percentages."""
    roles = roles_of(valid, engine.seen)
    if not roles.certifying:
        return uncertified(engine)
    choosing = [valid[row] for row in roles.choosing[:_MOST_CHOOSING]]
    testing = [valid[row] for row in (*roles.certifying, *roles.copies, *roles.seen)]
    done = 0

    def advance(texts: int) -> None:
        nonlocal done
        done += texts
        report(100 * done // (len(choosing) + len(testing)))

    advance(0)
    stages = stages_of(engine)
    chooser = Sample.of(choosing, stages, engine, advance)
    proposals = proposals_of(chooser, len(roles.certifying), whole_weights_of(engine))
    used = {step.stage for each in proposals for step in each.policy}
    tested = Sample.of(testing, [each for each in stages if each in used], engine, advance)
    sizes = len(roles.certifying), len(roles.copies), len(roles.seen)
    evidence = Evidence(*map(tested.take, split_into(range(len(testing)), sizes)))
    return certified(proposals, chooser, evidence, stored_dials(engine.dials))


def whole_weights_of(engine: Engine) -> list[float] | None:
    """Give the weights of budget 1 if all the parts have a say there, as the linear stage shows."""
    return list(engine.weights.values()) if LINEAR in engine.weights else None


def uncertified(engine: Engine) -> Frontier:
    """Give a frontier whose one policy answers as budget 1 does. It cannot abstain."""
    whole = [stage for stage in stages_of(engine) if stage.budget in (None, 1)]
    stages_with_a_say = [stage for stage in whole if stage.role in engine.weights]
    policy = together(stages_with_a_say, list(engine.weights.values()))
    stored = _stored(policy, 0, 0)
    tally = StoredTally(stored, [], [], 0, catches=StoredCatches([], [], []))
    kinds = {step.stage.name: step.stage.stored() for step in policy}
    stages = {step.stage.name: step.stage for step in policy}
    return Frontier(StoredFrontier(kinds, [stored], [tally], 0, stored_dials(engine.dials)), stages)


def certified(
    proposals: Sequence[Proposal], chooser: Sample, evidence: Evidence, dials: StoredDials
) -> Frontier:
    """A policy's bound is the largest so far. So whatever `max_drop` is asked for, the policies
    within it are those that a test in fixed sequence passes before its first failure."""
    certifier = evidence.certifying
    texts, policies, tallies, bound = len(certifier.truths), [], [], 0.0
    tallied = {
        max(n for n, e in enumerate(proposals) if e.expected_drop <= d) for d in _TALLIED_DROPS
    }
    best = [sample.answers_of(proposals[0].policy) for sample in evidence]
    for place, proposal in enumerate(proposals):
        if place:
            own = _upper_drop(evidence, best, proposal.policy)
            bound = min(100, max(bound, ceil(1e4 * own) / 100))
        policies.append(_stored(proposal.policy, bound, proposal.cost))
        if place == 0 or place in tallied:
            tallies.append(_tally(policies[-1], proposal, chooser, evidence))
    # A cheaper policy with the same bound would always be taken instead.
    policies = list({each.max_drop: each for each in policies}.values())
    names = {
        step.stage for each in [*policies, *(t.policy for t in tallies)] for step in each.steps
    }
    stages = {stage.name: stage for stage in certifier.logits if stage.name in names}
    kinds = {name: stage.stored() for name, stage in stages.items()}
    return Frontier(StoredFrontier(kinds, policies, tallies, texts, dials), stages)


def _stored(policy: Policy, bound: float, cost: float) -> StoredPolicy:
    steps = [StoredStep(each.stage.name, list(each.weights), each.threshold) for each in policy]
    return StoredPolicy(steps, float(bound), float(f"{cost:.4g}"))


def _upper_drop(evidence: Evidence, best: Sequence[Codes], policy: Policy) -> float:
    """Bound what a policy loses against the `best` answers, which come for each role's rows."""
    certifier, task = evidence.certifying, evidence.certifying.task
    answers = [sample.answers_of(policy) for sample in evidence]
    hits, size = task.tallies(best[0], certifier.truths).mean(0) + 1e-9

    def losses(role: int) -> Measures:
        """Give what each row loses, where a text that is wholly lost is about 1."""
        truths = evidence[role].truths
        changes = task.tallies(best[role], truths) - task.tallies(answers[role], truths)
        return np.asarray((changes[:, 0] - hits / size * changes[:, 1]) / size)

    of_texts, of_copies, of_seen = map(losses, range(len(evidence)))
    lost = failures_to_bound(
        Failures(of_texts.sum(), len(of_texts)),
        Failures(of_copies.sum(), len(of_copies)),
        Failures(of_seen.clip(min=0).sum(), len(of_seen)),
    )
    return upper_loss(task, best[0], answers[0], certifier.truths, lost - of_texts.sum())


def _tally(
    stored: StoredPolicy, proposal: Proposal, chooser: Sample, evidence: Evidence
) -> StoredTally:
    counts, clustering = _counts(proposal.policy, evidence.certifying)
    return StoredTally(
        policy=stored,
        counts=counts,
        expected_counts=_counts(proposal.policy, chooser)[0],
        expected_drop=proposal.expected_drop,
        clustering=clustering,
        copy_counts=_counts(proposal.policy, evidence.copies)[0],
        seen_counts=_counts(proposal.policy, evidence.seen)[0],
        catches=StoredCatches(*(_truths(proposal.policy, sample) for sample in evidence)),
    )


def _truths(policy: Policy, sample: Sample) -> Truths:
    task, logits = sample.task, sample.answered_by(policy)
    rows, places = task.one_hot(sample.truths).nonzero()
    levels = catch_levels(task.log_odds(logits, np.arange(len(task.names)))[rows, places])
    counts: Counter[tuple[int, int, tuple[int, ...]]] = Counter()
    for row, place, level in zip(rows.tolist(), places.tolist(), levels.tolist(), strict=True):
        is_rival = (logits[row] >= logits[row, place]) & task.is_exclusive
        rivals = [each for each in np.flatnonzero(is_rival).tolist() if each != place]
        counts[place, level, tuple(rivals) if len(rivals) <= MOST_RIVALS else (ANY_RIVAL,)] += 1
    return [(place, level, list(rivals), n) for (place, level, rivals), n in sorted(counts.items())]


def _counts(policy: Policy, sample: Sample) -> tuple[Counts, float]:
    """And their clustering: how much more the mistakes vary by text than by label (Kish, 1965)."""
    claims = sample.task.claims(sample.answered_by(policy))
    if not len(claims.rows):
        return [], 1.0
    is_wrong = 1 - sample.task.one_hot(sample.truths)[claims.rows, claims.places]
    kinds, places = np.unique([claims.places, levels_of(claims)], axis=1, return_inverse=True)
    given, wrong = (np.bincount(places.ravel(), each) for each in (None, is_wrong))
    surprises = is_wrong - expit(-claims.log_odds)
    by_text, by_label = (
        np.square(e).sum() for e in (np.bincount(claims.rows, surprises), surprises)
    )
    clustering = max(1.0, round(float(by_text / (by_label + 1e-12)), 2))
    return np.column_stack([*kinds, given, wrong]).astype(int).tolist(), clustering
