"""The same selector, on a classifier that was trained without fragments and on one with them."""

from functools import partial
from itertools import product

from benchmarks.harness.archives import metrics
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.words.plan import CLASSIFIERS, archive_of

RECIPES = {"plain": "without", "ours": "with"}


def aggregation(run: Run) -> Rows:
    is_ratings, data = run.data == "imdb_ratings", run.data.removesuffix("_ratings")
    name, scale = ("mse", 1) if is_ratings else ("accuracy", 100)
    budgets = [1.0, *[0.5] * (data != "imdb"), 0.2, 0.1]
    measure = partial(metrics, data=f"{data}:{run.part}", budgets=budgets, analyse=True)
    rows: Rows = {}
    for classifier, recipe in product(["lstm"] if is_ratings else CLASSIFIERS, RECIPES):
        archive = archive_of(run, classifier, recipe)
        found = run.cache.score(f"curve {run.part}", partial(measure, archive), archive)
        for budget in budgets:
            figures = {name: scale * found[f"{name}@{budget}"]}
            if budget < 1:
                figures["distance"] = found[f"distance@{budget}"]
            rows[f"{CLASSIFIERS[classifier]}, {RECIPES[recipe]}; budget {budget:g}"] = figures
    return rows
