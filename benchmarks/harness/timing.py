"""The one timer: for calls in this process, and for whole processes."""

import gc
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median, pstdev
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks import ROOT

Job = tuple[Callable[[Any], object], Sequence[Any]]
"""A function, and the texts to call it with."""

COMMAND = sys.executable, "-m", "allennlp_budget.commands.main"
_LEAST_SECONDS = 0.25
_ENOUGH_SECONDS = 4
# A child's peak memory starts at its parent's size, so a small process stands between.
_WATCHER = """
import json, resource, signal, subprocess, sys, time
output = open(sys.argv[1], "wb")
started, start = time.time(), time.perf_counter()
status = subprocess.run(sys.argv[2:], stdout=output).returncode
seconds = time.perf_counter() - start
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([started, seconds, peak, usage.ru_utime + usage.ru_stime]))
sys.exit(status not in (0, -signal.SIGALRM))
"""


class Cost(NamedTuple):
    started: float
    """By `time.time`."""
    seconds: float
    peak_mb: float
    cpu_seconds: float


def seconds_of(call: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    call(*args)
    return time.perf_counter() - start


def single_seconds(call: Callable[[Any], object], texts: Sequence[str]) -> list[float]:
    """Each text's time, in a list of its own."""
    with threadpool_limits(1):
        for _ in range(20):
            call(["Warming up."])
        return [seconds_of(call, [text]) for text in texts]


def speeds(jobs: Mapping[str, Job], rounds: int) -> dict[str, dict[str, float]]:
    """Each job's median texts per second, and their standard deviation as a share of that.

    The jobs take turns, so that a slow spell of the machine falls on all of them. A slow job
    stops after three rounds.
    """
    spent = dict.fromkeys(jobs, 0.0)
    found: dict[str, list[float]] = {name: [] for name in jobs}
    gc.freeze()  # Or each would pay for walking the objects of all the others.
    with threadpool_limits(1):
        for name, (call, texts) in list(jobs.items()) * rounds:
            if len(found[name]) >= 3 and spent[name] > _ENOUGH_SECONDS:
                continue
            call(texts[:8])
            seconds, calls = 0.0, 0
            while seconds < _LEAST_SECONDS:
                seconds, calls = seconds + seconds_of(call, texts), calls + 1
            found[name].append(len(texts) * calls / seconds)
            spent[name] += seconds
    gc.unfreeze()
    return {
        name: {"texts_per_second": median(each), "speed_spread": pstdev(each) / median(each)}
        for name, each in found.items()
    }


def process_cost(*command: object, output: Path | str = os.devnull, checkout: Path = ROOT) -> Cost:
    """Run a command on one thread, from its start to its exit. It may end itself by an alarm."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _WATCHER, output, *map(str, command)],
        cwd=checkout,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode()[-3000:]}")
    return Cost(*json.loads(done.stdout))
