from argparse import ArgumentParser
from pathlib import Path

from benchmarks import training
from benchmarks.harness.run import Table, main
from benchmarks.training.costs import costs
from benchmarks.training.growth import more_labels, more_rows
from benchmarks.training.ratings import ratings

TABLES = {
    "costs": Table(costs, ["clinc150", "ag_news", "imdb", "goemotions"], [13]),
    "rows": Table(more_rows, ["clinc150"], [13]),
    "labels": Table(more_labels, ["clinc150"], [13], "made-up"),
    "ratings": Table(ratings, ["sst"], [13]),
}

if __name__ == "__main__":
    parser = ArgumentParser(description=training.__doc__)
    parser.add_argument(
        "--earlier", type=Path, metavar="CHECKOUT", help="also time this release's train and export"
    )
    main("training", TABLES, parser)
