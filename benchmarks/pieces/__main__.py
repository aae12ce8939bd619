"""Accuracy and speed of transformers at each budget. A rerun resumes."""

import argparse
import json
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.atomic import atomic_path
from benchmarks.pieces.entries import TABLES, Entries
from benchmarks.pieces.plan import SEED, Archives
from benchmarks.pieces.report import table
from benchmarks.timing import machine

_ROUNDS = 3
_LEAST_SECONDS = 0.5


def kept(entries: Entries, name: str, measure: Callable[[], Any]) -> Any:
    parts = entries.table, entries.part, entries.stamp, re.sub(r"[^\w.]+", "_", name)
    path = entries.folder / f"{'-'.join(parts)}.json"
    if not path.exists():
        result = measure()
        with atomic_path(path) as scratch:
            scratch.write_text(json.dumps(result), encoding="utf-8")
    return json.loads(path.read_bytes())


def is_right(entries: Entries, name: str) -> list[int]:
    records = entries.records()
    labels = entries.rows()[name]()([each["text"] for each in records])
    return [int(label == each["label"]) for label, each in zip(labels, records, strict=True)]


def speeds(entries: Entries) -> dict[str, list[float]]:
    """The contenders take turns."""
    texts = [each["text"] for each in entries.records()]
    opened = {name: each() for name, each in entries.rows().items()}
    result: dict[str, list[float]] = {name: [] for name in opened}
    for _ in range(_ROUNDS):
        for name, classify in opened.items():
            # Few texts reach auto's network, so a small sample of them would be luck.
            sample = texts[: 2048 if name.startswith("Auto") else entries.timed]
            classify(sample[:2])
            start, done = time.perf_counter(), 0
            while time.perf_counter() - start < _LEAST_SECONDS:
                done += len(classify(sample))
            result[name].append(done / (time.perf_counter() - start))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/speed"))
    parser.add_argument("--archives", type=Path, default=Path("runs/pieces"))
    parser.add_argument("--part", default="test", choices=["test", "validation"])
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--no-timing", action="store_true", help="for a busy machine")
    args = parser.parse_args()

    for folder in args.folder, args.archives:
        folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    print(f"The {args.part} parts; seed {SEED}; {machine()}")
    for name in args.tables:
        entries = Entries(args.folder, Archives(args.archives), name, args.part)
        with threadpool_limits(1):
            right = {r: kept(entries, r, partial(is_right, entries, r)) for r in entries.rows()}
            is_timed = entries.timed and not args.no_timing
            timings = kept(entries, "speeds", partial(speeds, entries)) if is_timed else {}
        print(f"\n{table(TABLES[name], right, timings)}", flush=True)


if __name__ == "__main__":
    main()
