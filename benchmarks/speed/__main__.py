from argparse import ArgumentParser

from benchmarks import speed
from benchmarks.harness.run import Table, main
from benchmarks.speed.classify import classify, commands
from benchmarks.speed.footprint import footprint
from benchmarks.speed.lists import in_lists, scores
from benchmarks.speed.single import one_text
from benchmarks.speed.small import small, small_contenders
from benchmarks.speed.threads import two_threads
from benchmarks.speed.worst import worst_cases

SETS, SEEDS = ("imdb", "ag_news", "sst", "clinc150"), [13]
TABLES = {
    "single": Table(one_text, SETS, SEEDS),
    "lists": Table(in_lists, SETS, SEEDS, prepare=scores),
    "threads": Table(two_threads, ["imdb"], SEEDS),
    "classify": Table(classify, SETS[2:], SEEDS, prepare=commands),
    "worst": Table(worst_cases, ["sst"], SEEDS, "made-up"),
    "small": Table(small, ["ag_news"], SEEDS, prepare=small_contenders),
    "footprint": Table(footprint, ["ag_news"], SEEDS),
}

if __name__ == "__main__":
    parser = ArgumentParser(description=speed.__doc__)
    add = parser.add_argument
    add("--rows", type=int, default=1_000_000, help="for `classify`")
    add("--classify-limit", type=int, default=60, metavar="SECONDS", help="for all the rows")
    add("--worst-limit", type=int, default=3, metavar="SECONDS", help="for one text")
    main("speed", TABLES, parser)
