import json
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.timing import Cost, process_cost
from benchmarks.speed import fresh


def in_fresh_process(
    function: Callable[..., Iterator[float]], *args: object, checkout: Path | None = None
) -> tuple[Cost, list[float]]:
    """What one of `fresh`'s functions yields, with the package of `checkout` in place of ours."""
    with TemporaryDirectory() as folder:
        job, output = Path(folder, "job"), Path(folder, "output")
        job.write_bytes(pickle.dumps((function.__name__, args, checkout)))
        cost = process_cost(sys.executable, "-m", fresh.__name__, job, output=output)
        return cost, list(map(json.loads, output.read_bytes().splitlines()))
