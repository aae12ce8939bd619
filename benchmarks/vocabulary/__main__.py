"""Train each vocabulary method on each data set, and print the tables. A rerun resumes."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tqdm import tqdm

from benchmarks.timing import machine
from benchmarks.vocabulary.plan import GRID, TASKS, VARIANTS
from benchmarks.vocabulary.report import methods_table, plot, word_selectors_table
from benchmarks.vocabulary.run import Job
from benchmarks.vocabulary.step_cost import step_cost_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/vocabulary"))
    parser.add_argument("--part", default="test", choices=["test", "validation"])
    parser.add_argument("--data", nargs="+", default=list(TASKS), choices=list(TASKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    jobs = [
        Job(args.folder, args.part, data, variant, seed)
        for seed in args.seeds
        for data in args.data
        for variant in VARIANTS
    ]
    waiting = [job for job in jobs if not job.result_path.exists()]
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        list(tqdm(pool.map(Job.run, waiting), desc="trainings", total=len(waiting)))

    print(f"The {args.part} parts; seeds {args.seeds}; grid {GRID}; {machine()}")
    tables = [methods_table(jobs, data) for data in args.data]
    print("", *tables, word_selectors_table(jobs), step_cost_table(), sep="\n\n")
    plot(jobs, args.folder / "curves.png")
    print(f"\nThe plot is {args.folder / 'curves.png'}")


if __name__ == "__main__":
    main()
