"""The cost of a thousand labels. They are made up, and planted in real short texts."""

import random
import string
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allennlp_budget import load
from benchmarks.harness.data import Example, examples, texts_of, write
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import COMMAND, process_cost
from benchmarks.labels.peers import f1_scores
from benchmarks.speed.small import megabytes

_LABELS, _TRAIN, _TEST = 1000, 15_000, 2000


def thousand(run: Run) -> Rows:
    found = _planted(texts_of(examples(run.cache, run.data, "train")[: _TRAIN + _TEST]), run.seed)
    with TemporaryDirectory() as temporary:
        data, model, export = (Path(temporary, name) for name in ("a.jsonl", "model", "export"))
        write(data, found[:_TRAIN])
        cost = process_cost(*COMMAND, "train", data, "--seed", run.seed, "-o", model)
        process_cost(*COMMAND, "export", model, "-o", export)
        answers = [each.labels for each in load(export).predict(texts_of(found[_TRAIN:]))]
        figures = {"seconds": cost.seconds, "peak_mb": cost.peak_mb, "size_mb": megabytes(export)}
    return {f"{_LABELS:,} labels": figures | f1_scores(answers, found[_TRAIN:])}


def _planted(texts: list[str], seed: int) -> list[Example]:
    """A text has one to three labels, by Zipf's law, and one of each label's three words."""
    draw, found = random.Random(seed), []
    signs = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(3 * _LABELS)]
    shares = [1 / (rank + 20) for rank in range(_LABELS)]
    for text in texts:
        labels = sorted(set(draw.choices(range(_LABELS), shares, k=draw.randint(1, 3))))
        words = text.split()
        for label in labels:
            words.insert(draw.randint(0, len(words)), signs[3 * label + draw.randrange(3)])
        names: Any = [f"tag {label}" for label in labels]
        found.append(Example(" ".join(words), names))
    return found
