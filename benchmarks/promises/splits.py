"""How often each promise is broken, over random draws of the texts that calibrate it.

Every stage reads the held-out texts once. A draw's policies are then judged on all of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean

import numpy as np

from allennlp_budget.api import open_engine
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.promises.candidates import Sample, stages_of
from allennlp_budget.evaluation.promises.certifying import Evidence, certified, whole_weights_of
from allennlp_budget.evaluation.promises.ordering import proposals_of
from allennlp_budget.inference.cascade import Policy
from allennlp_budget.inference.catching import Catching
from allennlp_budget.inference.deciding import leads, weighted_sum
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import stored_dials
from allennlp_budget.inference.repeats import CERTIFYING_SHARE
from allennlp_budget.schema.frontier_format import HIGHEST_LEVEL
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from benchmarks.harness.default import default_folder
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.promises.uncorrected import cheapest_of_all, claims_of, picked_level

CALIBRATING = 1500
_MOST_TEXTS = 10_000
_DROPS, _ERRORS = (0.5, 1, 2), (2, 5)
_RECALLS = 90, 95
_ERRORS_OF_SEVERAL = 20, 30  # On GoEmotions, less can seldom be certified.
_OURS, _PEER = "Certified", "Uncorrected"

Figures = dict[str, float]


def splits(run: Run) -> Rows:
    engine = open_engine(default_folder(run), threads=1)
    records = [Record.of(each._asdict()) for each in run.held_out()[:_MOST_TEXTS]]
    return over_draws(engine, Sample.of(records, stages_of(engine), engine), run.flags.draws)


def over_draws(engine: Engine, pool: Sample, draws: int, size: int = CALIBRATING) -> Rows:
    found: defaultdict[str, list[Figures]] = defaultdict(list)
    for seed in range(draws):
        rows = np.random.default_rng(seed).permutation(len(pool.truths))[:size].tolist()
        for name, figures in _one_draw(engine, pool, rows):
            found[name].append(figures)
    return {name: {k: fmean(e[k] for e in own) for k in own[0]} for name, own in found.items()}


def _one_draw(engine: Engine, pool: Sample, rows: list[int]) -> Iterator[tuple[str, Figures]]:
    count, whole = round(CERTIFYING_SHARE * len(rows)), pool.take(rows)
    chooser, no_rows = pool.take(rows[count:]), pool.take([])
    proposals = proposals_of(chooser, count, whole_weights_of(engine))
    evidence = Evidence(pool.take(rows[:count]), no_rows, no_rows)
    frontier = certified(proposals, chooser, evidence, stored_dials(engine.dials))
    # The uncorrected rule counts texts, and so is for one label.
    best, others = (
        cheapest_of_all(whole, _DROPS) if pool.task.is_exclusive else (proposals[0].policy, [])
    )
    for drop in _DROPS:
        ours = frontier.steps(frontier.within(drop))
        yield f"Max drop {drop}; {_OURS}", _dropping(pool, ours, proposals[0].policy, drop)
    for drop, other in zip(_DROPS, others, strict=False):
        yield f"Max drop {drop}; {_PEER}", _dropping(pool, other, best, drop)
    for error in _ERRORS if pool.task.is_exclusive else _ERRORS_OF_SEVERAL:
        ours, least = best, HIGHEST_LEVEL + 1  # A refusal answers nothing.
        with suppress(InputError):
            own = frontier.for_settings(Settings(max_error=error), engine.dials, pool.task)
            ours, least = own[0], int(np.asarray(own[1]).max())
        yield f"Max error {error}; {_OURS}", _abstaining(pool, ours, least, error)
        least = picked_level(whole, best, error)
        yield f"Max error {error}; {_PEER}", _abstaining(pool, best, least, error)
    # The commonest label, since a rare one has too few texts in any draw.
    has_label = pool.task.one_hot(pool.truths) > 0
    place = int(has_label.sum(0).argmax())
    for recall in _RECALLS if has_label[:, place].mean() > 0.05 else ():
        settings = Settings(min_recall={pool.task.names[place]: recall})
        policy, catching = frontier.for_settings(settings, engine.dials, pool.task)
        assert isinstance(catching, Catching)
        answers = pool.task.answers(catching.favoured(pool.answered_by(policy)))
        is_given = pool.task.one_hot(answers)[:, place]
        caught, false_alarms = (is_given[has_label[:, place] == e].mean() for e in (True, False))
        figures = {"broken": 100 * caught < recall, "recall": caught, "false_alarms": false_alarms}
        yield f"Min recall {recall}; {_OURS}", figures


def _dropping(pool: Sample, policy: Policy, best: Policy, max_drop: float) -> Figures:
    own, top = (
        100 * pool.task.measure(pool.answers_of(e), pool.truths).mean() for e in (policy, best)
    )
    whole = max(each.mean() for each in pool.costs.values())
    return {"broken": top - own > max_drop, "accuracy": own, "work": _cost(pool, policy) / whole}


def _abstaining(pool: Sample, policy: Policy, least: int, max_error: float) -> Figures:
    levels, is_wrong = claims_of(pool, policy)
    is_wrong = is_wrong[levels >= least]
    is_broken = 100 * is_wrong.sum() > max_error * len(is_wrong)
    return {"broken": is_broken, "answers": len(is_wrong) / len(levels)}


def _cost(pool: Sample, policy: Policy) -> float:
    is_open, cost = np.ones(len(pool.truths), bool), 0.0
    for count, step in enumerate(policy, start=1):
        cost += float(pool.costs[step.stage] @ is_open)
        total = weighted_sum(step.weights, [pool.logits[each.stage] for each in policy[:count]])
        is_open &= leads(total, pool.task.cuts) < step.threshold
    return float(cost / len(is_open))
