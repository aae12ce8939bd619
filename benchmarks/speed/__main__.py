from argparse import ArgumentParser

from benchmarks import speed
from benchmarks.harness.run import Table, main
from benchmarks.speed.footprint import footprint
from benchmarks.speed.lists import in_lists
from benchmarks.speed.single import one_text

SETS = "imdb", "ag_news", "sst"
TABLES = {
    "lists": Table(in_lists, SETS, [3]),
    "single": Table(one_text, SETS, [3]),
    "footprint": Table(footprint, ["ag_news"], [3]),
}

if __name__ == "__main__":
    main("speed", TABLES, ArgumentParser(description=speed.__doc__))
