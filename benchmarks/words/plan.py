"""The word benchmark's trainings. Change these settings only on validation data."""

import json
from pathlib import Path

from benchmarks.harness.cache import Cache
from benchmarks.harness.data import local
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run
from benchmarks.words.glove import with_glove

CLASSIFIERS = {"lstm": "LSTM", "bcn": "BCN"}
# The WE selector's training leaves the classifier alone, so that the baseline has met no fragment.
_WE = "{ model+: { selectors+: { we+: { keep_classifier: false } } } }"


def archive_of(
    cache: Cache, data: str, classifier: str, recipe: str, seed: int, with_we: bool = False
) -> Path:
    """`recipe` is "ours", or "plain" for ours before aggregation."""
    if recipe == "plain":
        return archive_of(cache, data, classifier, "ours", seed, with_we).with_name(WARM_START)
    mixin = f"recipes.baseline_selectors + {_WE if with_we else 'recipes.without_we'}"
    if stop_words := local("stopwords/english"):
        words = json.dumps({"words": str(stop_words)})
        mixin += f" + {{ model+: {{ selectors+: {{ stop_words+: {words} }} }} }}"
    snippet = (
        f"local recipes = import 'recipes.libsonnet'; (import '{classifier}_dag.jsonnet') + "
        f"recipes.{data} + {mixin} + {with_glove(cache)}"
    )
    return trained(cache, f"{data}-{classifier}-{recipe}{'-we' * with_we}", snippet, seed)


def archives_of(run: Run, classifier: str, recipe: str) -> list[Path]:
    """One for each seed. Only the last has the WE selector, which is slow to train."""
    has_we = run.data != "imdb_ratings"
    return [
        archive_of(run.cache, run.data, classifier, recipe, seed, has_we and seed == run.seed)
        for seed in run.seeds
    ]
