"""What the benchmark trains and measures. Change these settings only on validation data."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from allennlp.common import Params
from allennlp.common.params import evaluate_snippet

from allennlp_budget.core.cutting import Cutting
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE

CONFIGS = Path(__file__).parents[2] / "training_configs"
BUDGETS = 0.5, 0.3, 0.2, 0.1


@dataclass(frozen=True)
class Task:
    title: str
    path: str
    budget: float
    """The budget of Table 1."""
    mixin: str
    budgets: tuple[float, ...] = BUDGETS
    """Those of its curve."""


TASKS = {
    "sst": Task("SST-2", "sst", 0.5, "recipes.sst"),
    "imdb": Task("IMDB", "imdb", 0.2, "recipes.imdb", BUDGETS[1:]),
    "ag_news": Task("AG News", "ag_news", 0.5, "recipes.ag_news"),
    "ratings": Task(
        "IMDB's ratings", "imdb", 0.2, "recipes.imdb_ratings + recipes.without_we", BUDGETS[1:]
    ),
}
MAIN_TASKS = "sst", "imdb", "ag_news"
CLASSIFIERS = {"lstm": "LSTM", "bcn": "BCN"}


@dataclass(frozen=True)
class Probe:
    """One way to read the held-out texts."""

    selector: str = "words"
    budget: float = 1.0
    cut: str = "per_text"
    unit: str = "word"
    unit_rule: str = "within_budget"

    @property
    def cutting(self) -> Cutting:
        return Cutting(self.cut, self.unit, self.unit_rule)

    @property
    def key(self) -> str:
        return f"{self.selector} {self.budget} {self.cut} {self.unit} {self.unit_rule}"


WHOLE = Probe()
STOP_WORDS = Probe("stop_words", cut="positive")


def probes(data: str, recipe: str, is_extended: bool) -> list[Probe]:
    budget = TASKS[data].budget
    curve = [WHOLE, *(Probe(budget=each) for each in TASKS[data].budgets)]
    if recipe in ("lstm_jump", "skim_rnn"):
        return [WHOLE]
    if data == "ratings":
        return curve
    if recipe == "plain":
        return [*curve, STOP_WORDS, *(Probe(name, budget) for name in ("l1", "first", "random"))]
    extra = [Probe("we", budget), Probe(budget=budget, cut="threshold")]
    return curve + (extra if is_extended else [])


def trainings(seeds: list[int]) -> list[tuple[str, str, str, int, bool]]:
    """Data, classifier, recipe, seed, and whether it is the last seed.

    That seed is extended: it has the rows that get one run, and its models are timed.
    """
    main = [
        (data, classifier, recipe, seed, seed == seeds[-1])
        for classifier in ("bcn", "lstm")
        for data in ("imdb", "sst", "ag_news")
        for seed in reversed(seeds)
        for recipe in ("ours", "plain")
    ]
    others = [
        *((data, "lstm", recipe) for recipe in ("skim_rnn", "lstm_jump") for data in MAIN_TASKS),
        ("ratings", "lstm", "ours"),
        ("ratings", "lstm", "plain"),
    ]
    return main + [(*each, seeds[-1], True) for each in others]


def config(
    data: str, classifier: str, recipe: str, seed: int, is_extended: bool, vectors: str
) -> Params:
    jumps = {"sst": (4, 4, 2), "imdb": (20, 40, 5), "ag_news": (8, 10, 2)}.get(data)
    skim = 0.004 if data == "imdb" else 0.02
    # The WE stage leaves the classifier alone, so that the baseline has met no fragment.
    we = "{ model+: { selectors+: { we+: { keep_classifier: false } } } }"
    mixin = {
        # The model without aggregation is ours as its warm start left it.
        **dict.fromkeys(
            ["ours", "plain"],
            f"recipes.baseline_selectors + {we if is_extended else 'recipes.without_we'}",
        ),
        "lstm_jump": f"recipes.lstm_jump{jumps}",
        "skim_rnn": f"recipes.skim_rnn({skim})",
        "small": "recipes.small",
    }[recipe]
    # Every method keeps its last epoch.
    own = {"validation_data_path": None, "random_seed": seed, "vectors": vectors}
    snippet = (
        f"local recipes = import 'recipes.libsonnet'; (import '{classifier}_dag.jsonnet') + "
        f"{TASKS[data].mixin} + {mixin} + {json.dumps(own)}"
    )
    settings = json.loads(evaluate_snippet(str(CONFIGS / "benchmark.jsonnet"), snippet))
    if recipe in ("ours", "plain") and (folder := os.environ.get(DATA_VARIABLE)):
        settings["model"]["selectors"]["stop_words"]["words"] = f"{folder}/stopwords/english"
    return Params(settings)
