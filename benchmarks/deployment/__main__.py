from argparse import ArgumentParser
from functools import partial

from benchmarks import deployment
from benchmarks.deployment.edge import edge
from benchmarks.deployment.load import server
from benchmarks.deployment.rows import ten_times
from benchmarks.harness.default import default_export
from benchmarks.harness.run import Table, main

if __name__ == "__main__":
    parser = ArgumentParser(description=deployment.__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of load, at each budget")
    parser.add_argument("--runs", type=int, default=3, help="on ten times the rows")
    export = partial(default_export, precision="float")
    tables = {
        "server": Table(server, ["imdb"], [13], prepare=export),
        "edge": Table(edge, ["imdb"], [13]),
        "rows": Table(ten_times, ["imdb"], [13], "training", prepare=export),
    }
    main("deployment", tables, parser)
