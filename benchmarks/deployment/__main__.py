from argparse import ArgumentParser

from benchmarks import deployment
from benchmarks.deployment.edge import edge
from benchmarks.deployment.load import server
from benchmarks.deployment.model import float_export
from benchmarks.deployment.rows import ten_times
from benchmarks.harness.run import Table, main

if __name__ == "__main__":
    parser = ArgumentParser(description=deployment.__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of load, at each budget")
    parser.add_argument("--runs", type=int, default=3, help="on ten times the rows")
    tables = {
        "server": Table(server, ["imdb"], [13], prepare=float_export),
        "edge": Table(edge, ["imdb"], [13]),
        "rows": Table(ten_times, ["imdb"], [13], "training", prepare=float_export),
    }
    main("deployment", tables, parser)
