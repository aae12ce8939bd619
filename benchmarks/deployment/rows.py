"""A lazy training epoch and `classify`, on IMDB's training reviews and on ten times as many."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from allennlp_budget.components.readers.labelled_texts import read_records
from benchmarks.table import markdown_table
from benchmarks.words.plan import CONFIGS

# One epoch on fragments. The sample is smaller than either corpus, as it is past 20 million words.
_CONFIG = """
local recipes = import '%(configs)s/recipes.libsonnet';
(import '%(configs)s/cnn_dag.jsonnet') + recipes.without_we + recipes.lazy(5000) + {
  train_data_path: 'texts.jsonl', validation_data_path: null, warm_start_trainer: null,
  sample_words: 4000000, dataset_reader+: { budgets: [0.1, 0.2] },
  data_loader+: { batch_sampler+: { batch_size: 128 } }, trainer+: { num_epochs: 1 },
}"""
_MEASURED = """
import re, runpy, sys
sys.argv = sys.argv[1:]
try:
    runpy.run_module(sys.argv[0], run_name="__main__")
finally:
    open("peak", "w").write(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0])
"""


def cost(folder: Path, *command: str) -> tuple[float, float]:
    """Seconds and peak megabytes, on one thread."""
    start, environment = time.perf_counter(), os.environ | {"OMP_NUM_THREADS": "1"}
    with (folder / "log").open("wb") as log:
        run = [sys.executable, "-c", _MEASURED, *command]
        subprocess.run(run, cwd=folder, env=environment, stdout=log, stderr=log, check=True)
    return time.perf_counter() - start, int((folder / "peak").read_text()) * 1024 / 1e6


def figures(lines: list[str], copies: int, export: str) -> list[float]:
    with TemporaryDirectory() as temporary:
        folder, generator = Path(temporary), random.Random(0)
        with (folder / "texts.jsonl").open("w", encoding="utf-8") as file:
            for _ in range(copies):
                file.writelines(generator.sample(lines, len(lines)))
        (folder / "config.jsonnet").write_text(_CONFIG % {"configs": CONFIGS}, encoding="utf-8")
        plugin = "--include-package", "allennlp_budget.plugin"
        training = cost(folder, "allennlp", "train", "config.jsonnet", "-s", "run", *plugin)
        duration = json.loads((folder / "run" / "metrics.json").read_bytes())["training_duration"]
        epoch = sum(float(part) * 60**at for at, part in enumerate(duration.split(":")[::-1]))
        flags = export, "texts.jsonl", "--budget", "0.2", "--threads", "1"
        return [
            epoch,
            *training,
            *cost(folder, "allennlp_budget.commands.main", "classify", *flags),
        ]


def summary(values: Sequence[float]) -> str:
    return f"{median(values):,.1f} ({min(values):,.1f} to {max(values):,.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="of the large size")
    args = parser.parse_args()
    records = [*read_records("imdb:train"), *read_records("imdb:validation")]
    lines = [json.dumps(each) + "\n" for each in records]
    # A shared machine's speed drifts, so each large run stands between two small ones.
    runs = [
        figures(lines, copies, str(args.export.resolve())) for copies in [1, *[10, 1] * args.runs]
    ]
    one, ten = zip(*runs[::2], strict=True), zip(*runs[1::2], strict=True)
    names = "Epoch, s", "All of training, s", "Its peak, MB", "classify, s", "Its peak, MB"
    rows = [
        [name, summary(a), summary(b), f"{median(b) / median(a):.1f}x"]
        for name, a, b in zip(names, one, ten, strict=True)
    ]
    print(markdown_table(["Rows", f"{len(lines):,}", f"{10 * len(lines):,}", "Ratio"], rows))


if __name__ == "__main__":
    main()
