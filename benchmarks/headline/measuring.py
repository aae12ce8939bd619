"""Every contender on one thread, in turns."""

import gc
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from statistics import median
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from allennlp_budget.schema.records import Record
from benchmarks.headline.contender import Classify, Contender

ROUNDS = 7
"""A slow contender takes part in every second one."""
SAMPLE = 2048
_SINGLE_TEXTS = 300
_LEAST_SECONDS = 0.5


def measure(contenders: Mapping[str, Contender], records: Sequence[Record]) -> dict[str, Any]:
    """Speed is timed on a sample. A slow contender's accuracy is from that sample too."""
    records = random.Random(0).sample(records, len(records))
    texts = [each["text"] for each in records]
    opened = {name: each.open() for name, each in contenders.items()}
    figures: dict[str, Any] = {name: {"speeds": []} for name in contenders}
    torch.set_num_threads(1)
    gc.freeze()  # Or each contender would pay for walking the objects of all the others.
    with threadpool_limits(1):
        for name, contender in tqdm(contenders.items(), desc="accuracy"):
            labels = opened[name](texts[:SAMPLE] if contender.is_slow else texts)
            right = [a == record["label"] for a, record in zip(labels, records, strict=False)]
            figures[name] |= {
                "accuracy": 100 * np.mean(right),
                "is_sampled": len(right) < len(records),
                "size": contender.size,
            }
        for name in tqdm(contenders, desc="single texts"):
            singles = [_seconds(opened[name], [text]) for text in texts[:_SINGLE_TEXTS]]
            figures[name]["latency"] = (1000 * np.percentile(singles, [50, 99])).tolist()
        turns = [
            name
            for number in range(ROUNDS)
            for name, contender in contenders.items()
            if number % 2 or not contender.is_slow
        ]
        for name in tqdm(turns, desc="speed"):
            sample, seconds = texts[:SAMPLE], [0.0]
            while sum(seconds) < _LEAST_SECONDS:
                seconds.append(_seconds(opened[name], sample))
            figures[name]["speeds"].append(len(sample) * len(seconds[1:]) / sum(seconds))
    for name, contender in tqdm(contenders.items(), desc="fresh processes"):
        figures[name] |= _fresh_process(
            contender, texts[: SAMPLE // 4 if contender.is_slow else SAMPLE]
        )
        figures[name]["speed"] = median(figures[name]["speeds"])
    return figures


def _seconds(classify: Classify, texts: list[str]) -> float:
    start = time.perf_counter()
    classify(texts)
    return time.perf_counter() - start


def _fresh_process(contender: Contender, texts: list[str]) -> dict[str, float]:
    command = sys.executable, "-m", "benchmarks.headline.contender", json.dumps(astuple(contender))
    environment, data = os.environ | {"OMP_NUM_THREADS": "1"}, json.dumps(texts).encode()
    start = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.write(data)
        process.stdin.close()
        process.stdout.readline()
        seconds = time.perf_counter() - start
        return {"start_up": seconds, "memory": int(process.stdout.readline()) * 1024}
