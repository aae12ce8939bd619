"""The models that `allennlp-budget train` gives, with each set's own validation texts."""

from pathlib import Path

from allennlp_budget.inference.locating import MODEL_FOLDER
from benchmarks.harness.data import FEW, file_of
from benchmarks.harness.models import trained_by_default
from benchmarks.harness.run import Run

_FROZEN = "--encoder", "sentence-transformers/all-MiniLM-L6-v2", "--frozen"


def default_model(run: Run, frozen: bool = False) -> Path:
    """On SST it learns from the labelled phrases, as the peers may."""
    parts = "phrases" if run.data == "sst" else "train", "validation"
    train, valid = (file_of(run.cache, run.data, part) for part in parts)
    name, flags = f"{run.data}-promises{'-frozen' * frozen}", _FROZEN if frozen else ()
    return trained_by_default(run.cache, name, run.seed, train, "--valid", valid, *flags)


def default_folder(run: Run) -> Path:
    """Give the folder that `train` leaves beside that archive."""
    return default_model(run).with_name(MODEL_FOLDER)


def few_rows_folder(run: Run) -> Path:
    """Give the folder of a model that had 500 rows, and no validation texts."""
    few = file_of(run.cache, run.data, FEW)
    return trained_by_default(run.cache, f"{run.data}-few", run.seed, few).with_name(MODEL_FOLDER)
