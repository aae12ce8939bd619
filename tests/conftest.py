import shutil

import pytest
from allennlp.models import load_archive
from hypothesis import settings

import allennlp_budget.plugin  # noqa: F401
from tests.commands import CONFIGS, allennlp_process
from tests.corpus import planted, write_lines

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def archive_path(tmp_path_factory):
    """`bcn_dag.jsonnet` trained on the planted corpus. Its run folder and data are then deleted."""
    work = tmp_path_factory.mktemp("work")
    data = {
        "train_data_path": write_lines(work / "train.jsonl", planted(500, seed=0)),
        "validation_data_path": write_lines(work / "valid.jsonl", planted(100, seed=1)),
    }
    run = allennlp_process("train", CONFIGS / "bcn_dag.jsonnet", "-s", "run", "-o", data, cwd=work)
    assert run.returncode == 0, run.stderr[-3000:]
    path = shutil.move(work / "run" / "model.tar.gz", tmp_path_factory.mktemp("archive"))
    shutil.rmtree(work)
    return path


@pytest.fixture(scope="session")
def archive(archive_path):
    loaded = load_archive(archive_path)
    loaded.model.eval()
    return loaded


@pytest.fixture
def tiny_data(tmp_path):
    """Overrides that point a config at a few texts."""
    return {
        "train_data_path": write_lines(tmp_path / "train.jsonl", planted(96, seed=0)),
        "validation_data_path": write_lines(tmp_path / "valid.jsonl", planted(12, seed=1)),
        "min_batches_per_epoch": 1,
    }
