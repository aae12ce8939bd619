from argparse import ArgumentParser

from benchmarks import transformers
from benchmarks.harness.run import Table, main
from benchmarks.transformers import tuned

SETS = "sst", "ag_news", "imdb"
TABLES = {"minilm": Table(tuned.speed, SETS, [3], prepare=tuned.prepare)}

if __name__ == "__main__":
    main("transformers", TABLES, ArgumentParser(description=transformers.__doc__))
