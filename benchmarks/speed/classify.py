"""`allennlp-budget classify` on a million rows as a whole process, beside `fasttext predict`."""

import csv
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness.contender import fasttext_line
from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, fasttext_program
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import over_runs
from benchmarks.harness.timing import COMMAND, Cost, process_cost
from benchmarks.speed.entries import OURS, contenders

Command = tuple[object, ...]


def commands(run: Run) -> dict[int, dict[str, Command]]:
    """For a tenth of the rows and for all. fastText's lines are split beforehand, untimed."""
    paths = {name: each.path for name, each in contenders(run, [FASTTEXT, OURS]).items()}
    program = fasttext_program(run.cache)
    ours = *COMMAND, "classify", "--threads=1", paths[OURS]
    found: dict[int, dict[str, Command]] = {}
    for count in run.flags.rows // 10, run.flags.rows:
        split, lines, table = (_input(run, count, kind) for kind in ("split", "txt", "csv"))
        found[count] = {
            "fastText, the label alone": (program, "predict", paths[FASTTEXT], split),
            "fastText, every probability": (program, "predict-prob", paths[FASTTEXT], split, -1),
            "Ours, --top-k 1": (*ours, lines, "--top-k=1"),
            "Ours, every probability": (*ours, lines),
            "Ours, --top-k 1, CSV to CSV": (*ours, table, "--top-k=1", "--format=csv"),
        }
    return found


def classify(run: Run) -> Rows:
    """All the rows are left out where a tenth shows that they would pass the limit."""
    (tenth, few), (count, many) = commands(run).items()
    rows: Rows = {}
    for name in few:
        small = rows[f"{name}; {tenth:,} rows"] = _repeated(few[name])
        if 10 * small["seconds"] < run.flags.classify_limit:
            rows[f"{name}; {count:,} rows"] = _repeated(many[name])
    return rows


def _repeated(command: Command) -> dict[str, float]:
    costs: list[Cost] = []
    while len(costs) < 3 and sum(each.seconds for each in costs) < 3:
        costs.append(process_cost(*command))
    return over_runs(costs)


def _input(run: Run, count: int, kind: str) -> Path:
    """The held-out texts, over and over."""

    def make(path: Path) -> None:
        texts = [" ".join(each.split()) for each in texts_of(run.held_out())]
        lines = islice(cycle(map(fasttext_line, texts) if kind == "split" else texts), count)
        with path.open("w", encoding="utf-8", newline="") as file:
            if kind == "csv":
                csv.writer(file).writerows([each] for each in ["text", *lines])
            else:
                file.writelines(each + "\n" for each in lines)

    return run.cache.file("data", f"{run.data}-{run.part}-{count}.{kind}", make)
