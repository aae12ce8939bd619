"""`allennlp-budget` as a newcomer runs it: accuracy beside TF-IDF, start-up time and memory."""

import argparse
import json
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.readers.labelled_texts import read_records
from allennlp_budget.evaluation.baseline import tfidf_baseline
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.inference.opening import open_engine
from allennlp_budget.schema.records import Record
from benchmarks.table import markdown_table
from benchmarks.timing import machine

SETS = {"snips": "Snips", "atis": "ATIS", "ag_news": "AG News", "dbpedia": "DBpedia"}
COMMAND = sys.executable, "-m", "allennlp_budget.commands.main"
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def written(path: Path, records: list[Record]) -> Path:
    with atomic_path(path) as scratch:
        scratch.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return path


def measured(*args: object) -> tuple[float, float]:
    """Run a command. Gives its seconds, and its peak memory in MB."""
    # A child's peak starts at its parent's size, so a small process stands between.
    command = [sys.executable, "-c", _MEASURE, *COMMAND, *map(str, args)]
    seconds, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def accuracy_row(name: str, part: str, folder: Path) -> list[str]:
    train, held_out = (list(read_records(f"{name}:{each}")) for each in ("train", part))
    if not (folder / name / "model.tar.gz").exists():
        measured("train", written(folder / f"{name}.jsonl", train), "-o", folder / name)
    trial = Evaluator(open_engine(folder / name), held_out)
    ours = [f"{trial.at(budget=budget).figures['accuracy']:.1%}" for budget in (1.0, 0.5, 0.2)]
    return [SETS[name], f"{len(train):,}", f"{tfidf_baseline(train, held_out):.1%}", *ours]


def costs(name: str, folder: Path) -> list[list[str]]:
    texts = [{"text": record["text"]} for record in read_records(f"{name}:train")]
    rows = []
    for title, args in ("--help", ["--help"]), ("inspect", ["inspect", folder / f"{name}.jsonl"]):
        rows.append([title, f"{median(measured(*args)[0] for _ in range(3)):.2f} s"])
    for count in 25_000, 250_000:
        path = written(folder / "texts.jsonl", list(islice(cycle(texts), count)))
        _, memory = measured("classify", folder / name, path, "--budget", 0.2)
        rows.append([f"classify, {count:,} texts", f"{memory:,.0f} MB"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/own_files"))
    parser.add_argument("--part", default="test", choices=["test", "validation"])
    parser.add_argument("--data", nargs="+", default=list(SETS), choices=list(SETS))
    parser.add_argument("--no-costs", action="store_true", help="skip the time and the memory")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    rows = [accuracy_row(name, args.part, args.folder) for name in args.data]
    print(f"The {args.part} parts; seed 13; {machine()}\n")
    print(markdown_table(["", "Rows", "TF-IDF", "Whole text", "Budget 0.5", "Budget 0.2"], rows))
    if not args.no_costs:
        print(
            "", markdown_table([SETS[args.data[0]], ""], costs(args.data[0], args.folder)), sep="\n"
        )


if __name__ == "__main__":
    main()
