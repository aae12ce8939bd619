from argparse import ArgumentParser

from benchmarks import labels
from benchmarks.harness.run import Table, main
from benchmarks.labels.balanced import balanced
from benchmarks.labels.several import contenders, several

TABLES = {
    "several": Table(several, ["goemotions"], [13], prepare=contenders),
    "balanced": Table(balanced, ["atis"], [1, 2, 3]),
}

if __name__ == "__main__":
    main("labels", TABLES, ArgumentParser(description=labels.__doc__))
