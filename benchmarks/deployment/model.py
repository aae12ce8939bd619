"""The one export that every table here measures."""

from pathlib import Path

from benchmarks.harness.default import default_export
from benchmarks.harness.run import Run


def float_export(run: Run) -> Path:
    return default_export(run, precision="float")
