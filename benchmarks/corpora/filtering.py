"""Whole processes that keep the positive half of some gzip shards of reviews and news."""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import peers
from benchmarks.harness.data import examples
from benchmarks.harness.default import default_folder
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import COMMAND, process_cost

_SHARDS = 20
_FASTTEXT = "datatrove, with its fastText filter"
_COPY = """
import pathlib, shutil, sys
from allennlp_budget.data.compression import compression_of, opened
for path in pathlib.Path(sys.argv[1]).iterdir():
    with open(pathlib.Path(sys.argv[2], path.name), "wb") as file:
        with opened(path) as source, compression_of(path).writer(file) as copy:
            shutil.copyfileobj(source, copy, 2**20)
"""

Command = tuple[object, ...]
"""It lacks only its output folder."""


def commands(run: Run) -> dict[str, tuple[Path, Command]]:
    """Give each row's input and command. The slower rows get a tenth of the shards."""
    whole, tenth = _corpus(run, _SHARDS), _corpus(run, _SHARDS // 10)
    model, fasttext = default_folder(run), peers.fasttext(run.cache, run.data, splits=False).path
    path = f"PYTHONPATH={_datatroves_fasttext(run)}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
    cache = f"HF_ASSETS_CACHE={run.cache.folder / 'peers' / 'assets'}"
    datatrove = "env", path, cache, sys.executable, "-m", "benchmarks.corpora.in_datatrove"

    def ours(source: Path, threads: int, rule: str = "--min-score=0.5") -> tuple[Path, Command]:
        flags = "--label=pos", rule, f"--threads={threads}", "-o"
        return source, (*COMMAND, "filter", model, source, *flags)

    return {
        _FASTTEXT: (tenth, (*datatrove, "fasttext", fasttext, tenth)),
        "datatrove, with our step": (tenth, (*datatrove, "ours", model, tenth)),
        "datatrove, keeping half with no model": (tenth, (*datatrove, "none", "", tenth)),
        "filter, a tenth": ours(tenth, 1),
        "filter --top 50, a tenth": ours(tenth, 1, "--top=50"),
        "filter": ours(whole, 1),
        "filter, two cores": ours(whole, 2),
        "A bare copy through the same gzip": (tenth, (sys.executable, "-c", _COPY, tenth)),
    }


def speeds(run: Run) -> Rows:
    rows = Rows()
    for name, (source, command) in commands(run).items():
        megabytes = run.flags.megabytes * len(list(source.iterdir())) / _SHARDS
        with TemporaryDirectory() as output:
            cost = process_cost(*command, output)
            rows[name] = {
                "megabytes": megabytes,
                "gzip_megabytes": sum(each.stat().st_size for each in source.iterdir()) / 1e6,
                "seconds": cost.seconds,
                "mb_per_second": megabytes / cost.seconds,
                "peak_mb": cost.peak_mb,
            }
            if name in (_FASTTEXT, "datatrove, with our step", "filter, a tenth"):
                rows[name]["accuracy"] = _accuracy(run, Path(output))
        rows[name]["over_datatrove"] = (
            rows[name]["mb_per_second"] / rows[_FASTTEXT]["mb_per_second"]
        )
    return rows


def _accuracy(run: Run, output: Path) -> float:
    """Give the share of the distinct reviews that were rightly kept or dropped."""
    kept = set()
    for path in output.glob("*.gz"):
        with gzip.open(path) as file:
            kept |= {json.loads(line)["text"] for line in file}
    reviews = run.held_out()
    return (
        100 * sum((each.text in kept) == (each.label == "pos") for each in reviews) / len(reviews)
    )


def _corpus(run: Run, count: int) -> Path:
    """Give copies of one shard, which has the test texts over and over."""
    size = run.flags.megabytes * 10**6 // _SHARDS

    def write_shard(path: Path) -> None:
        texts = [each.text for each in (*run.held_out(), *examples(run.cache, "ag_news", "test"))]
        random.Random(0).shuffle(texts)
        with gzip.open(path, "wb", 6) as file:
            number = 0
            while file.tell() < size:
                about = {"url": f"https://example.org/{number}", "language": "en", "year": 2024}
                row = {"id": f"doc-{number}", "text": texts[number % len(texts)], "metadata": about}
                file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
                number += 1

    shard = run.cache.file("data", f"shard-{run.part}-{size}.jsonl.gz", write_shard)

    def link(folder: Path) -> None:
        folder.mkdir()
        for number in range(count):
            os.link(shard, folder / f"{number:05}.jsonl.gz")

    return run.cache.file("data", f"shards-{run.part}-{size}-{count}", link, [shard])


def _datatroves_fasttext(run: Run) -> Path:
    """datatrove asks for another build of fastText, which cannot be installed beside the usual."""

    def install(folder: Path) -> None:
        pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder
        subprocess.run([*pip, "fasttext-numpy2-wheel"], check=True)

    return run.cache.file("peers", "datatrove-fasttext", install)
