from pathlib import Path

from benchmarks.harness.data import file_of
from benchmarks.harness.models import exported, trained_by_default
from benchmarks.harness.run import Run


def export_of(run: Run) -> Path:
    """A float export, whose answers do not depend on the batch."""
    train, valid = (file_of(run.cache, run.data, part) for part in ("train", "validation"))
    archive = trained_by_default(run.cache, run.data, run.seed, train)
    return exported(run.cache, archive, valid, precision="float", max_drop=0.5)
