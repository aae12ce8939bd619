"""Measure exports, auto, stock AllenNLP, TF-IDF and fastText in one run. A rerun resumes."""

import argparse
import json
from pathlib import Path
from typing import Any

from allennlp_budget.atomic import atomic_path
from benchmarks.headline.entries import LINEAR, Entries
from benchmarks.headline.measuring import SAMPLE, measure
from benchmarks.headline.promises import agreement, drops
from benchmarks.headline.report import plot, tables
from benchmarks.timing import machine
from benchmarks.words.glove import packaged_glove
from benchmarks.words.plan import TASKS
from benchmarks.words.run import Job

SETS = "imdb", "ag_news", "sst"


def result_of(entries: Entries, part: str) -> dict[str, Any]:
    path = entries.folder / f"{entries.job.name}-{entries.stamp}-{part}.json"
    if not path.exists():
        contenders, records = entries.contenders(), entries.records(part)
        pair = (
            contenders[f"{kind}, budget {entries.budget}"] for kind in ("Archive", "Forced float")
        )
        autos = [each for name, each in contenders.items() if name.startswith("Auto")]
        measured = {
            "figures": measure(contenders, records),
            "agreement": agreement(next(pair), next(pair), records),
            "drops": drops(autos, contenders[LINEAR], records),
            "machine": machine(),
        }
        with atomic_path(path) as scratch:
            scratch.write_text(json.dumps(measured), encoding="utf-8")
    result: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/speed"))
    parser.add_argument("--archives", type=Path, default=Path("runs/words"))
    parser.add_argument("--part", default="test", choices=["test", "validation"])
    parser.add_argument("--data", nargs="+", default=SETS, choices=SETS)
    parser.add_argument("--seed", type=int, default=3)
    args = parser.parse_args()

    for folder in args.folder, args.archives:
        folder.mkdir(parents=True, exist_ok=True)
    vectors, results = str(packaged_glove(args.archives)), {}
    for data in args.data:
        job = Job(args.archives, args.part, vectors, data, "bcn", "ours", args.seed, True)
        results[data] = result_of(Entries(args.folder, job, TASKS[data].budget), args.part)
    machines = " and ".join({result["machine"] for result in results.values()})
    print(f"The {args.part} parts; seed {args.seed}; {machines}", *tables(results), sep="\n\n")
    print(f"\n† On {SAMPLE:,} of the texts.")
    plot(results, args.folder / "speed.png")
    print(f"\nThe plot is {args.folder / 'speed.png'}")


if __name__ == "__main__":
    main()
