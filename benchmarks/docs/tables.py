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
SHORT_SETS = "ag_news", "clinc150"
OWN_SETS = "sst", "ag_news", "snips", "atis", "dbpedia", "clinc150"

_SPEED = "accuracy", "texts_per_second"
_F1 = "micro_f1", "macro_f1"
_HEADLINE = "TF-IDF", "fastText", "Ours, no settings"
_RATIOS = "fastText, on split lines", "Ours, no settings", "From 500 rows: ours"
_GAINS = "accuracy", "gap", "texts_per_second", "over_stock", "over_plain"
_VOCABULARY = "accuracy", "auc", "vocab_3", "vocab_5"

TABLES: dict[str, Callable[[], str]] = {
    "lists": partial(beside, "speed/lists", SPEED_SETS, _SPEED),
    "headline": partial(beside, "speed/lists", SPEED_SETS, _SPEED, only=_HEADLINE),
    "over-fasttext": partial(beside, "speed/lists", SPEED_SETS, ["over_fasttext"], only=_RATIOS),
    "training": partial(beside, "training/costs", TRAINING_SETS, ["cpu_seconds", "accuracy"]),
    "training-rows": partial(beside, "training/rows", ["clinc150"], ["cpu_seconds", "peak_mb"]),
    "recipe": partial(beside, "words/recipe", ["sst"], ["accuracy"]),
    "single": partial(beside, "speed/single", SPEED_SETS, ["p50_ms", "p99_ms"]),
    "classify": partial(crossed, "speed/classify", SPEED_SETS[2:], ["seconds", "peak_mb"]),
    "footprint": partial(
        beside, "speed/footprint", ["ag_news"], ["size_mb", "peak_mb", "start_seconds"]
    ),
    "small": partial(beside, "speed/small", ["ag_news"], ["size_mb", *_SPEED, "over_fasttext"]),
    "own-files": partial(beside, "own_files/accuracy", OWN_SETS, ["accuracy"]),
    **{
        f"own-{count}": partial(
            stacked,
            f"own_files/{count}",
            dict.fromkeys(sets, ()),
            ["accuracy", "typos", "confidence"],
        )
        for count, sets in (("500", OWN_SETS), ("40", OWN_SETS[:-1]))
    },
    "own-unlabelled": partial(beside, "own_files/unlabelled", OWN_SETS[:-1], ["accuracy"]),
    "own-frozen_1000": partial(
        beside, "own_files/frozen_1000", ["ag_news"], ["accuracy", "typos", "seconds"]
    ),
    "several": partial(
        beside,
        "labels/several",
        ["goemotions"],
        [*_F1, "texts_per_second", "over_fasttext", "p50_ms"],
    ),
    "demo": partial(
        beside, "demo/budgets", ["demo"], ["accuracy", "words_read", "first_words", "random_words"]
    ),
    "minilm": partial(beside, "transformers/minilm", ["sst"], _GAINS),
    "minilm-longer": partial(stacked, "transformers/minilm", {"ag_news": (), "imdb": ()}, _GAINS),
    "splits-drop": partial(
        crossed,
        "promises/splits",
        ["imdb", *SHORT_SETS, "goemotions"],
        ["broken", "work"],
        "Max drop",
    ),
    "splits-error": partial(
        crossed,
        "promises/splits",
        ["imdb", *SHORT_SETS, "goemotions"],
        ["broken", "answers"],
        "Max error",
    ),
    "splits-recall": partial(
        crossed,
        "promises/splits",
        ["imdb", "ag_news", "goemotions"],
        ["broken", "recall", "false_alarms"],
        "Min recall",
    ),
    "default-split": partial(
        beside, "promises/default_split", ["clinc150"], ["accuracy", "answers", "error"]
    ),
    "hard-cases": partial(crossed, "promises/hard_cases", ["ag_news"], ["broken", "answers"]),
    "calls": partial(beside, "corpora/calls", ["snips", *TRAINING_SETS[:3]], ["called", "error"]),
    "calls-broken": partial(beside, "corpora/promise", ["ag_news", "atis"], ["broken", "called"]),
    "calls-cost": partial(beside, "corpora/cost", ["imdb"], ["called", "seconds", "peak_mb"]),
    "calls-real": partial(beside, "corpora/real", ["sst"], ["called", "bound", "error"]),
    "filter": partial(
        beside,
        "corpora/filter",
        ["imdb"],
        ["megabytes", "mb_per_second", "over_datatrove", "peak_mb", "accuracy"],
    ),
    "server": partial(
        beside,
        "deployment/server",
        ["imdb"],
        ["requests", "failures", "requests_per_second", "p50_ms", "p99_ms", "memory_mb"],
    ),
    "edge": partial(
        beside, "deployment/edge", ["imdb"], ["accuracy", "bytes", "gzip_bytes", "same_answer"]
    ),
    **{
        f"methods-{data}": partial(
            beside,
            "words/methods",
            [data],
            ["accuracy", "share_read", "speed_up", "paper_accuracy"],
        )
        for data in WORD_SETS
    },
    "schedules": partial(
        beside, "words/schedules", ["clinc150", "atis", "snips", "dbpedia"], ["accuracy"]
    ),
    "taught": partial(crossed, "words/taught", WORD_SETS, ["accuracy"]),
    "we": partial(crossed, "words/selectors", ["imdb"], ["accuracy"]),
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
    "rankings-ag_news": partial(beside, "vocabulary/rankings", ["ag_news"], _VOCABULARY),
    "rankings": partial(beside, "vocabulary/rankings", ["snips", "atis", "sick"], _VOCABULARY[:3]),
    "shipped-rankings": partial(
        beside, "vocabulary/shipped", ["ag_news", "snips", "atis", "sick"], ["accuracy", "vocab_3"]
    ),
    "selectors": partial(crossed, "vocabulary/selectors", ["ag_news"], ["accuracy"]),
}


def with_tables(page: str) -> str:
    return re.sub(
        r"(<!-- table (\S+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n\n{found[3]}",
        page,
        flags=re.DOTALL,
    )
