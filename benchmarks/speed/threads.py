"""Two threads against one, on a single list of 2,000 texts."""

from benchmarks.harness.data import texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import OURS, contenders

_ROWS = OURS, "Budget 0.2"


def two_threads(run: Run) -> Rows:
    texts, rows = texts_of(run.held_out()[:2000]), {}
    for name, each in contenders(run, _ROWS).items():
        one, two = speeds({str(n): (each.open(n), texts) for n in (1, 2)}, 5).values()
        rows[name] = one | {
            "on_two_threads": two["texts_per_second"],
            "speed_up": two["texts_per_second"] / one["texts_per_second"],
        }
    return rows
