"""From validation texts to an export's policy for `auto`."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from more_itertools import chunked

from allennlp_budget.core.batch import Batch
from allennlp_budget.export.policy import Candidate, careful_lead, choose, least_provable_drop
from allennlp_budget.inference.cascade import Cascade, Policy, Step
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Costs, Stage
from allennlp_budget.inference.stages.transformer import TransformerStage
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.task import Logits


def calibrated(
    engine: Engine,
    stages: Sequence[Stage],
    valid: Sequence[Record],
    max_drop: float,
    say: Callable[[str], None],
) -> tuple[Policy, Row]:
    """A policy over some of `stages`, which rise in cost; and what the manifest should tell."""
    batches = [engine.read(each) for each in chunked(valid, 256)]
    candidates = _candidates(stages, engine, batches)
    choice = choose(candidates, engine.task.codes([each.label for each in valid]), max_drop)
    cascade = Cascade(choice.policy, engine.task, engine.dials, Settings(AUTO))
    answered = Counter(each.stage for batch in batches for each in cascade.run(batch, False))
    shares = {step.stage.name: answered[step.stage.name] / len(valid) for step in choice.policy}
    say(
        f"Auto: {choice.accuracy:.1%} on {len(valid):,} texts, where the most accurate policy has "
        f"{choice.best_accuracy:.1%}; "
        + ", ".join(f"{name} answers {share:.1%}" for name, share in shares.items())
    )
    if (least := least_provable_drop(len(valid))) > max_drop:
        say(
            f"The validation set is too small to tell: {len(valid):,} texts cannot rule out a drop "
            f"of {least:.2f} points, so auto takes the careful way; give more, or raise --max-drop"
        )
    elif choice.cost > 2 * choice.cheapest_cost:
        say(
            f"A policy at {choice.cheapest_cost / choice.cost:.0%} of this cost may be as good, "
            "but the validation set is too small to tell"
        )
    return choice.policy, {
        "max_drop": max_drop,
        "accuracy": choice.accuracy,
        "shares": shares,
        "best_accuracy": choice.best_accuracy,
        "best_stages": [
            {"stage": step.stage.name, "weights": step.weights} for step in choice.best_policy
        ],
    }


def uncalibrated(engine: Engine, max_drop: float, say: Callable[[str], None]) -> tuple[Policy, Row]:
    """For a joined model without unseen texts. Its parts, with the confidence that folds gave."""
    parts, lead = engine.network, min(1e9, careful_lead(len(engine.task.names), max_drop))
    assert parts.linear is not None
    policy = [
        Step(LinearStage(parts.linear), [1.0], lead),
        Step(NetworkStage(parts.network, 1.0), parts.light_weights, lead),
    ]
    if parts.encoder:
        policy.append(Step(TransformerStage(parts, 1.0), parts.weights))
    say(
        "Auto takes the careful way, since texts that training saw cannot measure a drop: a stage "
        f"answers only where it puts its chance of error below {max_drop:g}%"
    )
    return policy, {"max_drop": max_drop}


def _candidates(
    stages: Sequence[Stage], engine: Engine, batches: Sequence[Batch]
) -> list[Candidate]:
    found: list[list[tuple[Logits, Costs]]] = [[] for _ in stages]
    for batch in batches:
        states = None
        for place, stage in enumerate(stages):
            fragmenter = engine.dials.fragmenter(budget=stage.budget)
            goes_on = place and stage.continues(stages[place - 1])
            output = stage.resume(batch, fragmenter, states if goes_on else None)
            found[place].append((output.logits, stage.costs(batch, fragmenter)))
            states = output.states
    return [
        Candidate(stage, *map(np.concatenate, zip(*own, strict=True)))
        for stage, own in zip(stages, found, strict=True)
    ]
