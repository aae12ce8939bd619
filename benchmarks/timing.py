"""Timing from raw text to label, on one thread."""

import platform
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from allennlp.predictors import Predictor
from more_itertools import chunked
from threadpoolctl import threadpool_limits

from allennlp_budget.schema.records import Record

Classify = Callable[[list[Record]], list[Record]]


@dataclass(frozen=True)
class Run:
    accuracy: float
    texts_per_second: float
    outputs: list[Record]


def timed(classify: Classify, records: Sequence[Record]) -> Run:
    """Time one pass over `records`, after a short one that warms the caches."""
    lines = [{"sentence": record["text"]} for record in records]  # The stock predictor's key.
    torch.set_num_threads(1)
    with threadpool_limits(1):
        classify(lines[:64])
        start = time.perf_counter()
        outputs = classify(lines)
        seconds = time.perf_counter() - start
    right = sum(out["label"] == gold["label"] for out, gold in zip(outputs, records, strict=True))
    return Run(right / len(records), len(records) / seconds, outputs)


def in_file_order(predictor: Predictor, batch_size: int) -> Classify:
    """What `allennlp predict --batch-size N` does. Like that command, it keeps no whole outputs."""
    return lambda lines: [
        {"label": output["label"], "words_read": output.get("words_read")}
        for batch in chunked(lines, batch_size)
        for output in predictor.predict_batch_json(batch)
    ]


def sorted_by_length(predictor: Predictor, batch_size: int) -> Classify:
    """The same, after sorting all the texts by their length in characters."""

    def classify(lines: list[Record]) -> list[Record]:
        order = sorted(range(len(lines)), key=lambda row: len(lines[row]["sentence"]))
        outputs = in_file_order(predictor, batch_size)([lines[row] for row in order])
        by_row = dict(zip(order, outputs, strict=True))
        return [by_row[row] for row in range(len(lines))]

    return classify


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {torch.backends.cpu.get_cpu_capability()}, torch {torch.__version__}"
