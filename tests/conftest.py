import shutil

import pytest
import torch
from allennlp.models import load_archive
from hypothesis import settings

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.commands.main import main
from tests import jsonnet_cache
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, tagged, write_lines

BROWSERS = "chromium", "chromium-browser", "google-chrome"

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _quick_jsonnet():
    with pytest.MonkeyPatch.context() as patch:
        for name in "evaluate_file", "evaluate_snippet":
            patch.setattr(f"allennlp.common.params.{name}", getattr(jsonnet_cache, name))
        yield


@pytest.fixture(scope="session", autouse=True)
def _short_schedules():
    """So few texts would get the most epochs. tests/training/test_schedule.py lifts this."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("allennlp_budget.training.schedule.MOST_EPOCHS", 1)
        yield


@pytest.fixture(scope="session", autouse=True)
def _short_timings():
    """No test goes by a measured speed, so each round may have only a few texts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("allennlp_budget.evaluation.timing._USUAL_SECONDS", 0.001)
        patch.setattr("allennlp_budget.evaluation.timing._LEAST_SECONDS", 0)
        yield


@pytest.fixture(scope="session")
def archive_path(tmp_path_factory):
    """`bcn_dag.jsonnet` trained on the planted corpus. Its run folder and data are then deleted."""
    work = tmp_path_factory.mktemp("work")
    data = {
        "train_data_path": write_lines(work / "train.jsonl", planted(500, seed=0)),
        "validation_data_path": write_lines(work / "valid.jsonl", planted(50, seed=1)),
        "min_batches_per_epoch": 30,
        "selector_trainer.num_epochs": 3,
    }
    allennlp("train", CONFIGS / "bcn_dag.jsonnet", "-s", work / "run", "-o", data)
    path = shutil.move(work / "run" / "model.tar.gz", tmp_path_factory.mktemp("archive"))
    shutil.rmtree(work)
    return path


@pytest.fixture(scope="session")
def archive(archive_path):
    loaded = load_archive(archive_path)
    loaded.model.eval()
    return loaded


@pytest.fixture(scope="session")
def export_path(archive_path, tmp_path_factory):
    """That archive's float export, with auto."""
    work = tmp_path_factory.mktemp("export")
    valid = write_lines(work / "valid.jsonl", planted(300, seed=5))
    flags = "--valid", valid, "--max-drop", "2", "--precision", "float"
    assert main(["export", str(archive_path), "-o", str(work / "model"), *flags]) == 0
    return work / "model"


@pytest.fixture(scope="session")
def tags_archive(tmp_path_factory):
    """The default model for several labels."""
    work = tmp_path_factory.mktemp("tags")
    data, valid = (write_lines(work / f"{n}.jsonl", tagged(400, seed=n)) for n in (0, 1))
    assert main(["train", data, "--valid", valid, "-o", str(work / "run")]) == 0
    return work / "run" / "model.tar.gz"


@pytest.fixture(scope="session")
def tags_export(tags_archive):
    folder = tags_archive.parents[1] / "export"
    assert main(["export", str(tags_archive), "-o", str(folder)]) == 0
    return folder


@pytest.fixture
def run(capsys):
    """Run `allennlp-budget` here. Gives its standard output, and keeps the rest in `run.errors`."""

    def command(*args, status=0):
        code = main(list(map(str, args)))
        output, command.errors = capsys.readouterr()
        assert code == status, command.errors
        return output

    threads = torch.get_num_threads()
    yield command
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def tiny_data(tmp_path):
    """Overrides that point a config at a few texts."""
    return {
        "train_data_path": write_lines(tmp_path / "train.jsonl", planted(96, seed=0)),
        "validation_data_path": write_lines(tmp_path / "valid.jsonl", planted(12, seed=1)),
        "min_batches_per_epoch": 1,
    }
