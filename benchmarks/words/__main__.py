"""Train each method on each data set, and print the tables. A rerun resumes."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from tqdm import tqdm

from benchmarks.timing import machine
from benchmarks.words.glove import packaged_glove
from benchmarks.words.plan import trainings
from benchmarks.words.plots import plot
from benchmarks.words.report import tables
from benchmarks.words.results import Results
from benchmarks.words.run import Job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/words"))
    parser.add_argument("--part", default="test", choices=["test", "validation"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--only", nargs="+", default=["*"], help="runs such as 'imdb-bcn-*'")
    parser.add_argument("--vectors", help="a file or URL; the default is GloVe 6B in 50 dimensions")
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    vectors = args.vectors or str(packaged_glove(args.folder))
    planned = [Job(args.folder, args.part, vectors, *each) for each in trainings(args.seeds)]
    jobs = [job for job in planned if any(fnmatch(job.name, each) for each in args.only)]
    waiting = [
        job for job in jobs if job.recipe != "plain" or replace(job, recipe="ours") not in jobs
    ]
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        list(tqdm(pool.map(Job.run, waiting), desc="trainings", total=len(waiting)))

    results = Results(jobs)
    print(f"The {args.part} parts; seeds {args.seeds}; {machine()}", *tables(results), sep="\n\n")
    plot(results, args.folder / "curves.png")
    print(f"\nThe plot is {args.folder / 'curves.png'}")


if __name__ == "__main__":
    main()
