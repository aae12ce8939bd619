"""What `max_error` answers after a plain `train`, with and without a shift in the texts."""

import random
from statistics import fmean

from allennlp_budget import Classifier, load
from benchmarks.harness.data import Example, examples, file_of, texts_of, write
from benchmarks.harness.models import trained_by_default
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, are_right

_MAX_ERROR = 3


def default_split(run: Run) -> Rows:
    """The shuffled rows are the official training and held-out texts, divided anew at random."""
    official = examples(run.cache, run.data, "train")
    pool = [*official, *run.held_out()]
    random.Random(run.seed).shuffle(pool)
    name = f"{run.data}-shuffled-{run.part}"
    shuffled = run.cache.file(
        "data", f"{name}-{run.seed}.jsonl", lambda path: write(path, pool[: len(official)])
    )
    cases = {
        "All texts, shuffled": (name, shuffled, pool[len(official) :]),
        "The official sets": (
            f"{run.data}-official",
            file_of(run.cache, run.data, "train"),
            run.held_out(),
        ),
    }
    rows = Rows()
    for title, (name, train, new) in cases.items():
        folder = trained_by_default(run.cache, name, run.seed, train).parent
        rows[title] = _figures(load(folder, 1), new)
    return rows


def _figures(model: Classifier, new: list[Example]) -> dict[str, float]:
    usual, careful = (
        [each.label for each in model.predict(texts_of(new), max_error=percent)]
        for percent in (None, _MAX_ERROR)
    )
    answered = fmean(label is not None for label in careful)
    return {
        "accuracy": accuracy(usual, new),
        "answers": answered,
        "error": 1 - fmean(are_right(careful, new)) / answered,
    }
