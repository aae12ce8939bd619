"""Raw text to label on one thread, for each of a model's probes."""

import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median

import torch
from more_itertools import chunked
from threadpoolctl import threadpool_limits

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.schema.records import Record
from benchmarks.words.plan import Probe, probes
from benchmarks.words.run import Job

ROUNDS = 3
SELECTION = "selection"
"""The key of scoring and cutting alone, at budget 0.2."""

_TEXTS = {"imdb": 512}
_SHORT_TEXTS = 1536


def speeds(job: Job) -> dict[str, float]:
    """Probe → texts per second. It is measured once, and kept beside the job's result."""
    path = job.result_path.with_suffix(".speed.json")
    if not path.exists():
        with atomic_path(path) as scratch:
            scratch.write_text(json.dumps(_measure(job)), encoding="utf-8")
    result: dict[str, float] = json.loads(path.read_text(encoding="utf-8"))
    return result


def _measure(job: Job) -> dict[str, float]:
    archive = job.archive()
    model, records = archive.model.eval(), job.held_out(archive)
    assert isinstance(model, BudgetedModel)
    size = min(len(records), _TEXTS.get(job.data, _SHORT_TEXTS))
    records = random.Random(0).sample(records, size)
    calls = {
        each.key: _prediction(model, each, records)
        for each in probes(job.data, job.recipe, job.is_extended)
    }
    texts = model.lexicon.read([record["text"] for record in records])[0]
    model.cutting = Probe().cutting
    reading = model.reading(0.2)
    calls[SELECTION] = lambda: reading.select(texts)

    seconds = defaultdict(list)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        # The probes take turns, so that a slow spell of the machine falls on all of them.
        for key in list(calls) * (1 + ROUNDS):
            start = time.perf_counter()
            calls[key]()
            seconds[key].append(time.perf_counter() - start)
    return {key: size / median(each[1:]) for key, each in seconds.items()}  # The first warms up.


def _prediction(
    model: BudgetedModel, probe: Probe, records: Sequence[Record]
) -> Callable[[], object]:
    def predict() -> object:
        model.cutting = probe.cutting
        predictor = BudgetPredictor(model, None, budget=probe.budget, selector=probe.selector)  # type: ignore[arg-type]
        return [predictor.predict_batch_json(list(batch)) for batch in chunked(records, 512)]

    return predict
