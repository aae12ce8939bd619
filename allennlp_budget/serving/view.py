"""What the page shows beside an answer. It changes with the page, and is no part of the API."""

from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.abstaining import certified_errors
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.serving.jobs import Job
from allennlp_budget.serving.limits import Limits

_DROPS = 0, 0.5, 1, 2, 5


def model_view(engine: Engine, limits: Limits) -> Row:
    dials, frontier = engine.dials, engine.frontier
    drops, usual = dict[float, float](), None
    if frontier is not None and frontier.holds_at(dials):
        for drop in sorted({*_DROPS, frontier.usual_drop}):
            drops.setdefault(frontier.within(drop).max_drop, drop)
        usual = drops[frontier.within(None).max_drop]
    return {
        "task": engine.task.kind,
        "labels": engine.task.names,
        "pairs": engine.task.pairs,
        "auto": frontier is not None,
        "drops": list(drops.values()),
        "usual_drop": usual,
        "errors": list(certified_errors(engine)),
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
    stages = [step.stage for step in engine.cascade(job.settings).policy]
    return {
        "stages": [{"name": each.name, "description": each.description} for each in stages],
        "words": [
            [  # A transformer spells any word.
                [*borders, row != fragmenter.unknown_row or fragmenter.pieces is not None]
                for borders, row in zip(offsets.tolist(), own.tolist(), strict=True)
            ]
            for offsets, own in zip(batch.offsets.split(), rows, strict=True)
        ],
    }
