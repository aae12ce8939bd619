"""The word benchmark's trainings. Change these settings only on validation data."""

import json
from pathlib import Path

from benchmarks.harness.cache import Cache
from benchmarks.harness.data import local
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run
from benchmarks.words.glove import write_glove

CLASSIFIERS = {"lstm": "LSTM", "bcn": "BCN"}
_JUMPS = {"sst": (4, 4, 2), "imdb": (20, 40, 5), "ag_news": (8, 10, 2)}
# The WE selector's training leaves the classifier alone, so that the baseline has met no fragment.
_WE = "{ model+: { selectors+: { we+: { keep_classifier: false } } } }"


def archive_of(
    cache: Cache, data: str, classifier: str, recipe: str, seed: int, with_we: bool = False
) -> Path:
    """`recipe` is "ours", "plain" (ours before aggregation), "lstm_jump", "skim_rnn" or "small"."""
    if recipe == "plain":
        return archive_of(cache, data, classifier, "ours", seed, with_we).with_name(WARM_START)
    with_we = with_we and recipe == "ours"
    mixin = {
        "ours": f"recipes.baseline_selectors + {_WE if with_we else 'recipes.without_we'}",
        "lstm_jump": f"recipes.lstm_jump{_JUMPS.get(data)}",
        "skim_rnn": f"recipes.skim_rnn({0.004 if data == 'imdb' else 0.02})",
        "small": "recipes.small",
    }[recipe]
    if recipe == "ours" and (stop_words := local("stopwords/english")):
        words = json.dumps({"words": str(stop_words)})
        mixin += f" + {{ model+: {{ selectors+: {{ stop_words+: {words} }} }} }}"
    vectors = json.dumps({"vectors": str(cache.file("data", "glove.6B.50d.txt", write_glove))})
    snippet = (
        f"local recipes = import 'recipes.libsonnet'; (import '{classifier}_dag.jsonnet') + "
        f"recipes.{data} + {mixin} + {vectors}"
    )
    return trained(cache, f"{data}-{classifier}-{recipe}{'-we' * with_we}", snippet, seed)


def archives_of(run: Run, classifier: str, recipe: str) -> list[Path]:
    """One for each seed. Only the last has the WE selector, which is slow to train."""
    has_we = run.data != "imdb_ratings"
    return [
        archive_of(run.cache, run.data, classifier, recipe, seed, has_we and seed == run.seed)
        for seed in run.seeds
    ]
