from argparse import ArgumentParser

from benchmarks import promises
from benchmarks.harness.run import Table, main
from benchmarks.promises.abstaining import abstaining
from benchmarks.promises.default_split import default_split
from benchmarks.promises.hard_cases import hard_cases
from benchmarks.promises.overload import overload
from benchmarks.promises.splits import splits

SHORT_SETS = "ag_news", "clinc150"
TABLES = {
    "splits": Table(splits, ["imdb", *SHORT_SETS, "goemotions"], [13]),
    "hard_cases": Table(hard_cases, ["ag_news"], [0]),
    "default_split": Table(default_split, ["clinc150"], [13]),
    "abstaining": Table(abstaining, ["clinc150"], [13]),
    "overload": Table(overload, ["sst"], [3]),
}

if __name__ == "__main__":
    parser = ArgumentParser(description=promises.__doc__)
    parser.add_argument("--draws", type=int, default=200, help="for `splits` and `hard_cases`")
    parser.add_argument("--seconds", type=float, default=20, help="of load, for `overload`")
    main("promises", TABLES, parser)
