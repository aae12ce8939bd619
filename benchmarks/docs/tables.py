"""The docs' tables. A page asks for one with `<!-- table NAME -->` and then `<!-- end -->`."""

import re
from collections.abc import Callable
from functools import partial

from benchmarks import ROOT
from benchmarks.docs.layouts import beside, crossed, stacked

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SPEED_SETS = "imdb", "ag_news", "sst", "clinc150"
TRAINING_SETS = "clinc150", "ag_news", "imdb", "goemotions"
WORD_SETS = "sst", "imdb", "ag_news"
OWN_SETS = "sst", "ag_news", "snips", "atis", "dbpedia", "clinc150"

_SPEED = "accuracy", "texts_per_second"
_HEADLINE = "TF-IDF", "fastText", "Ours, no settings"
_OTHER_LISTS = "Budget 0.5", "From 500 rows: fastText", "From 500 rows: ours"
_OTHER_FILTERS = "filter, a tenth", "filter --top 50, a tenth", "A bare copy through the same gzip"
_OWN_BUDGETS = "Ours, budget 0.5", "Ours, budget 0.2"
_BESIDE_THE_PAPER = "accuracy", "speed_up", "paper_accuracy"
_VOCABULARY_SETS = "ag_news", "snips", "atis", "sick"

TABLES: dict[str, Callable[[], str]] = {
    # The README
    "demo": partial(
        beside, "demo/budgets", ["demo"], ["accuracy", "words_read", "first_words", "random_words"]
    ),
    "headline": partial(beside, "speed/lists", SPEED_SETS, _SPEED, only=_HEADLINE),
    # docs/results.md
    "lists": partial(beside, "speed/lists", SPEED_SETS, _SPEED, omit=_OTHER_LISTS),
    "single": partial(beside, "speed/single", SPEED_SETS, ["p50_ms"]),
    "small": partial(beside, "speed/small", ["ag_news"], ["size_mb", *_SPEED]),
    "training": partial(beside, "training/costs", TRAINING_SETS, ["cpu_seconds", "accuracy"]),
    "own-files": partial(beside, "own_files/accuracy", OWN_SETS, ["accuracy"], omit=_OWN_BUDGETS),
    "own-500": partial(beside, "own_files/500", OWN_SETS, ["accuracy"]),
    "own-40": partial(beside, "own_files/40", OWN_SETS[:-1], ["accuracy"]),
    "own-unlabelled": partial(beside, "own_files/unlabelled", OWN_SETS[:-1], ["accuracy"]),
    "own-frozen_1000": partial(beside, "own_files/frozen_1000", ["ag_news"], ["accuracy"]),
    "several": partial(
        beside, "labels/several", ["goemotions"], ["micro_f1", "macro_f1", "texts_per_second"]
    ),
    "splits-error": partial(
        crossed,
        "promises/splits",
        ["imdb", "ag_news", "clinc150", "goemotions"],
        ["broken", "answers"],
        "Max error",
    ),
    "default-split": partial(
        beside, "promises/default_split", ["clinc150"], ["accuracy", "answers", "error"]
    ),
    "calls": partial(beside, "corpora/calls", ["snips", *TRAINING_SETS[:3]], ["called"]),
    "filter": partial(
        beside,
        "corpora/filter",
        ["imdb"],
        ["mb_per_second", "over_datatrove", "peak_mb", "accuracy"],
        omit=_OTHER_FILTERS,
    ),
    "minilm": partial(
        beside,
        "transformers/minilm",
        ["sst"],
        ["accuracy", "gap", "texts_per_second", "over_stock"],
    ),
    "server": partial(
        beside,
        "deployment/server",
        ["imdb"],
        ["failures", "requests_per_second", "p50_ms", "p99_ms", "memory_mb"],
    ),
    # docs/papers.md
    "methods": partial(beside, "words/methods", WORD_SETS, _BESIDE_THE_PAPER),
    "fast-readers": partial(
        beside, "words/fast_readers", WORD_SETS, ["accuracy", "share_read", "paper_accuracy"]
    ),
    "variants": partial(
        stacked,
        "words/variants",
        dict.fromkeys(WORD_SETS, ()),
        ["accuracy", "share_read", "speed_up", "paper_accuracy"],
    ),
    "aggregation": partial(crossed, "words/aggregation", WORD_SETS, ["accuracy"]),
    "ratings": partial(crossed, "words/ratings", ["imdb_ratings"], ["mse"]),
    "rationales": partial(beside, "words/rationales", ["imdb"], ["precision", "recall"]),
    "rankings": partial(
        beside, "vocabulary/rankings", _VOCABULARY_SETS, ["accuracy", "auc", "vocab_3"]
    ),
}


def with_tables(page: str) -> str:
    return re.sub(
        r"(<!-- table (\S+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n\n{found[3]}",
        page,
        flags=re.DOTALL,
    )
