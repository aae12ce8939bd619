from argparse import ArgumentParser

from benchmarks import deployment
from benchmarks.deployment.edge import edge
from benchmarks.deployment.load import server
from benchmarks.harness.default import default_folder
from benchmarks.harness.run import Table, main

if __name__ == "__main__":
    parser = ArgumentParser(description=deployment.__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of load, at each budget")
    tables = {
        "server": Table(server, ["imdb"], [13], prepare=default_folder),
        "edge": Table(edge, ["imdb"], [13]),
    }
    main("deployment", tables, parser)
