from argparse import ArgumentParser
from functools import partial

from benchmarks import own_files
from benchmarks.harness.run import Table, main
from benchmarks.own_files.tables import all_rows, few_labels, frozen, unlabelled

SETS, DRAWS = ["sst", "ag_news", "snips", "atis", "dbpedia", "clinc150"], [1, 2, 3, 4, 5]
TABLES = {
    "accuracy": Table(all_rows, SETS, [13]),
    "500": Table(partial(few_labels, count=500), SETS, DRAWS),
    "40": Table(partial(few_labels, count=40), SETS[:-1], DRAWS),
    "unlabelled": Table(unlabelled, SETS[:-1], DRAWS),
    "frozen_1000": Table(partial(frozen, count=1000), ["ag_news"], DRAWS[:2]),
}

if __name__ == "__main__":
    main("own_files", TABLES, ArgumentParser(description=own_files.__doc__))
