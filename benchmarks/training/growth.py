"""How the cost of `train --linear` grows with the rows, and with the labels."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.data import Example, examples, write
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import COMMAND, process_cost
from benchmarks.training.costs import trained

_ROWS = 100_000, 1_000_000
_LABELS = 60, 600
_ROWS_FOR_LABELS = 3600


def more_rows(run: Run) -> Rows:
    """Each row is a real one that gains two random words, and half the time loses one."""
    real = examples(run.cache, run.data, "train")
    words = [word for each in real for word in each.text.split()]
    draw = random.Random(run.seed)

    def perturbed(example: Example) -> Example:
        text = example.text.split()
        if len(text) > 3 and draw.random() < 0.5:
            del text[draw.randrange(len(text))]
        for word in draw.choices(words, k=2):
            text.insert(draw.randint(0, len(text)), word)
        return Example(" ".join(text), example.label)

    rows = {}
    for count in _ROWS:
        with TemporaryDirectory() as folder:
            write(Path(folder, "a.jsonl"), map(perturbed, draw.choices(real, k=count)))
            rows[f"{count:,} rows"] = trained(run, Path(folder, "a.jsonl"), "--linear")
    return rows


def more_labels(run: Run) -> Rows:
    """Each of the 150 intents is split in four by its texts' lengths, and runs of those merged."""
    real = examples(run.cache, run.data, "train")[:_ROWS_FOR_LABELS]
    intents = sorted({each.label for each in real})
    finest = [4 * intents.index(each.label) + len(each.text) % 4 for each in real]
    rows = {}
    for count in _LABELS:
        labels = [f"label {place * count // (4 * len(intents))}" for place in finest]
        with TemporaryDirectory() as folder:
            data = Path(folder, "a.jsonl")
            write(data, (Example(e.text, label) for e, label in zip(real, labels, strict=True)))
            command = "train", data, "--linear", "--seed", run.seed, "-o", Path(folder, "run")
            cost = process_cost(*COMMAND, *command)
        rows[f"{count} labels"] = {"cpu_seconds": cost.cpu_seconds, "peak_mb": cost.peak_mb}
    return rows
