"""Table 1 of Parvez et al.: each way to read less, at one budget."""

from functools import partial
from typing import Any

from benchmarks.harness.archives import predictor
from benchmarks.harness.data import texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import Job, speeds
from benchmarks.words.entries import score
from benchmarks.words.plan import CLASSIFIERS, archive_of
from benchmarks.words.published import published

BUDGETS = {"sst": 0.5, "imdb": 0.2, "ag_news": 0.5}


def methods(run: Run) -> Rows:
    rows: Rows = {}
    texts = texts_of(run.held_out()[: 512 if run.data == "imdb" else 1536])
    for classifier, title in CLASSIFIERS.items():
        jobs: dict[str, Job] = {}
        scores = {}
        for method, (recipe, settings) in _methods(BUDGETS[run.data]).items():
            archive = archive_of(run, classifier, recipe)
            measure = partial(score, run, archive, settings)
            scores[method] = run.cache.score(f"{method} {run.part}", measure, archive)
            jobs[method] = predictor(archive, **settings), texts
        speed = {name: each["texts_per_second"] for name, each in speeds(jobs, 3).items()}
        for method, figures in scores.items():
            whole = speed["Ours, full text" if method.startswith("Ours") else "Full text"]
            figures |= {"texts_per_second": speed[method], "speed_up": speed[method] / whole}
            rows[f"{title}: {method}"] = figures | published(run.data, classifier, method)
    return rows


def _methods(budget: float) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each one's recipe, and the settings with which its model reads."""
    controls = {"Bag of words": "l1", "First words": "first", "Random words": "random"}
    return {
        "Full text": ("plain", {}),
        "Stop words": ("plain", {"selector": "stop_words", "cut": "positive"}),
        **{name: ("plain", {"selector": s, "budget": budget}) for name, s in controls.items()},
        "Ours, full text": ("ours", {}),
        "Ours, WE selector": ("ours", {"selector": "we", "budget": budget}),
        "Ours, threshold cut": ("ours", {"cut": "threshold", "budget": budget}),
        "Ours": ("ours", {"budget": budget}),
    }
