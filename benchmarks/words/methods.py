"""Table 1 of Parvez et al.: each way to read less, at one budget."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness.archives import metrics, predictor
from benchmarks.harness.data import texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, over_seeds
from benchmarks.harness.timing import Job, speeds
from benchmarks.words.plan import CLASSIFIERS, archives_of
from benchmarks.words.published import published

BUDGETS = {"sst": 0.5, "imdb": 0.2, "ag_news": 0.5}
_FAST_READERS = {"LSTM-Jump": "lstm_jump", "Skim-RNN": "skim_rnn"}
_ONE_SEED = *_FAST_READERS, "Ours, WE selector", "Ours, threshold cut"


def methods(run: Run) -> Rows:
    rows: Rows = {}
    texts = texts_of(run.held_out()[: 512 if run.data == "imdb" else 1536])
    for classifier, title in CLASSIFIERS.items():
        jobs: dict[str, Job] = {}
        scores = {}
        for method, (recipe, settings) in _methods(classifier, BUDGETS[run.data]).items():
            own = replace(run, seeds=[run.seed]) if method in _ONE_SEED else run
            archives = archives_of(own, classifier, recipe)
            found = [
                run.cache.score(
                    f"{method} {run.part}", partial(_score, run, a, method, settings), a
                )
                for a in archives
            ]
            scores[method] = over_seeds("accuracy", [each["accuracy"] for each in found])
            scores[method]["share_read"] = fmean(each["share_read"] for each in found)
            jobs[method] = predictor(archives[-1], **settings), texts
        speed = {name: each["texts_per_second"] for name, each in speeds(jobs, 3).items()}
        for method, figures in scores.items():
            whole = speed["Ours, full text" if method.startswith("Ours") else "Full text"]
            figures |= {"texts_per_second": speed[method], "speed_up": speed[method] / whole}
            rows[f"{title}: {method}"] = figures | published(run.data, classifier, method)
    return rows


def _methods(classifier: str, budget: float) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each one's recipe, and the settings with which its model reads."""
    controls = {"Bag of words": "l1", "First words": "first", "Random words": "random"}
    return {
        "Full text": ("plain", {}),
        "Stop words": ("plain", {"selector": "stop_words", "cut": "positive"}),
        **{name: ("plain", {"selector": s, "budget": budget}) for name, s in controls.items()},
        **{name: (each, {}) for name, each in _FAST_READERS.items() if classifier == "lstm"},
        "Ours, full text": ("ours", {}),
        "Ours, WE selector": ("ours", {"selector": "we", "budget": budget}),
        "Ours, threshold cut": ("ours", {"cut": "threshold", "budget": budget}),
        "Ours": ("ours", {"budget": budget}),
    }


def _score(run: Run, archive: Path, method: str, settings: dict[str, Any]) -> dict[str, float]:
    held_out = run.held_out()
    outputs = predictor(archive, **settings)(texts_of(held_out))
    share = sum(e["words_read"] for e in outputs) / sum(e["words_total"] for e in outputs)
    if method in _FAST_READERS:  # These skip words inside the network.
        share *= metrics(archive, f"{run.data}:{run.part}")["share_read"]
    return {"accuracy": accuracy([e["label"] for e in outputs], held_out), "share_read": share}
