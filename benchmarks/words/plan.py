"""The word benchmark's trainings. Change these settings only on validation data."""

import json
from pathlib import Path

from benchmarks.harness.data import local
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run
from benchmarks.words.glove import with_glove

CLASSIFIERS = {"lstm": "LSTM", "bcn": "BCN"}
# The WE selector's training leaves the classifier alone, so that the baseline has met no fragment.
_WE = "{ model+: { selectors+: { we+: { keep_classifier: false } } } }"


def archive_of(run: Run, classifier: str, recipe: str) -> Path:
    """Give a classifier's archive. `recipe` is "ours", or "plain" for ours before aggregation."""
    if recipe == "plain":
        return archive_of(run, classifier, "ours").with_name(WARM_START)
    has_we = run.data != "imdb_ratings"
    mixin = f"recipes.baseline_selectors + {_WE if has_we else 'recipes.without_we'}"
    if stop_words := local("stopwords/english"):
        words = json.dumps({"words": str(stop_words)})
        mixin += f" + {{ model+: {{ selectors+: {{ stop_words+: {words} }} }} }}"
    snippet = (
        f"local recipes = import 'recipes.libsonnet'; (import '{classifier}_dag.jsonnet') + "
        f"recipes.{run.data} + {mixin} + {with_glove(run.cache)}"
    )
    return trained(run.cache, f"{run.data}-{classifier}-ours{'-we' * has_we}", snippet, run.seed)
