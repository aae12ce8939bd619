"""What the page shows beside an answer. It changes with the page, and is no part of the API."""

from math import exp

from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.promise_costs import certified
from allennlp_budget.inference.cascade import Cascade
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.serving.jobs import Job
from allennlp_budget.serving.limits import Limits

_DROPS = 0, 0.5, 1, 2, 5
_ERRORS = 1, 2, 3, 5, 10, 20, 30
_RECALLS = 80, 90, 95
_MOST_RECALL_LABELS = 40


def model_view(engine: Engine, limits: Limits) -> Row:
    dials, frontier = engine.dials, engine.frontier
    drops, usual = dict[float, float](), None
    if frontier is not None and frontier.holds_at(dials):
        for drop in sorted({*_DROPS, frontier.usual_drop}):
            drops.setdefault(frontier.within(drop).max_drop, drop)
        usual = drops[frontier.within(None).max_drop]
    errors = (Settings(max_error=percent) for percent in _ERRORS)
    labels = engine.task.names if len(engine.task.names) <= _MOST_RECALL_LABELS else []
    recalls = (Settings(min_recall={label: percent}) for label in labels for percent in _RECALLS)
    return {
        "task": engine.task.kind,
        "labels": engine.task.names,
        "pairs": engine.task.pairs,
        "auto": frontier is not None,
        "drops": list(drops.values()),
        "usual_drop": usual,
        "errors": [each.max_error for each in certified(engine, errors)],
        "recalls": [dict(each.min_recall) for each in certified(engine, recalls)],
        "max_words": dials.budget.max_words,
        "window": dials.pieces and dials.pieces.window,
        "least_size": dials.pieces.least_size if dials.pieces else 1,
        "own_size": dials.vocab_size or dials.full_size,
        "max_body_bytes": limits.max_body_bytes,
    }


def text_view(engine: Engine, job: Job) -> Row:
    """The policy's stages, and each side's words as `[start, end, whether it is known]`."""
    if not job.is_single:
        raise InputError("the page shows one text at a time")
    batch, fragmenter = engine.read(job.records), engine.dials.fragmenter(job.settings)
    rows = fragmenter.known(batch.word_ids).split()
    cascade = engine.cascade(job.settings)
    stages = [step.stage for step in cascade.policy]
    return {
        **_thresholds(engine.task, cascade),
        "stages": [{"name": each.name, "description": each.description} for each in stages],
        "words": [
            [  # A transformer spells any word.
                [*borders, row != fragmenter.unknown_row or fragmenter.pieces is not None]
                for borders, row in zip(offsets.tolist(), own.tolist(), strict=True)
            ]
            for offsets, own in zip(batch.offsets.split(), rows, strict=True)
        ],
    }


def _thresholds(task: Task, cascade: Cascade) -> Row:
    """Give each label's least probability: the `usual` one of a tag, and the one `needed` now."""
    usual = (
        dict(zip(task.names, task.thresholds, strict=True)) if isinstance(task, Multilabel) else {}
    )
    needed = dict(usual)
    if cascade.least_levels is not None:
        for name, level in zip(task.names, cascade.least_levels.tolist(), strict=True):
            needed[name] = max(_probability(level), usual.get(name, 0))
    if (catching := cascade.catching) is not None:
        for place, level in zip(catching.places, catching.least_levels.tolist(), strict=True):
            needed[task.names[place]] = min(_probability(level), usual.get(task.names[place], 1))
    return {"usual": usual, "needed": needed}


def _probability(level: int) -> float:
    return 1 / (1 + exp(-level / 10))
