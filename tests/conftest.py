"""Nothing is imported here that needs torch: no worker starts until this file has been read."""

import shutil
from functools import cache

import pytest
from filelock import FileLock
from hypothesis import settings

from allennlp_budget.commands.main import main
from tests import jsonnet_cache
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, tagged, write_lines

BROWSERS = "chromium", "chromium-browser", "google-chrome"

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _plugin():
    """Each command or predictor would walk all the modules again, for longer than most take."""
    from allennlp.common import plugins, util

    import allennlp_budget.plugin  # noqa: F401

    once = cache(plugins.import_plugins)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plugins, "import_plugins", once)
        patch.setattr("allennlp.commands.import_plugins", once)
        walk = cache(util.import_module_and_submodules)
        patch.setattr("allennlp.commands.import_module_and_submodules", walk)
        yield


@pytest.fixture(scope="session", autouse=True)
def _quick_jsonnet():
    from allennlp_budget.fitting import recipe

    with pytest.MonkeyPatch.context() as patch:
        for name in "evaluate_file", "evaluate_snippet":
            patch.setattr(f"allennlp.common.params.{name}", getattr(jsonnet_cache, name))
        patch.setattr(recipe, "_evaluated", jsonnet_cache.of_recipes(recipe._evaluated))
        yield


@pytest.fixture(scope="session", autouse=True)
def _short_schedules():
    """So few texts would get the most epochs. tests/training/test_schedule.py lifts this."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("allennlp_budget.fitting.schedule.MOST_EPOCHS", 1)
        yield


@pytest.fixture(scope="session", autouse=True)
def _short_timings():
    """No test goes by a measured speed, so each round may have only a few texts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("allennlp_budget.evaluation.timing._USUAL_SECONDS", 0.001)
        patch.setattr("allennlp_budget.evaluation.timing._LEAST_SECONDS", 0)
        yield


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Gives a folder that one worker fills for all."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def folder_of(name, fill):
        folder, done = base / name, base / f"{name}.done"
        with FileLock(base / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def archive_path(made_once):
    """`bcn_dag.jsonnet` trained on the planted corpus. Its run folder and data are then deleted."""

    def train(folder):
        (work := folder / "work").mkdir()
        data = {
            "train_data_path": write_lines(work / "train.jsonl", planted(500, seed=0)),
            "validation_data_path": write_lines(work / "valid.jsonl", planted(50, seed=1)),
            "min_batches_per_epoch": 30,
            "selector_trainer.num_epochs": 3,
        }
        allennlp("train", CONFIGS / "bcn_dag.jsonnet", "-s", work / "run", "-o", data)
        shutil.move(work / "run" / "model.tar.gz", folder)
        shutil.rmtree(work)

    return str(made_once("archive", train) / "model.tar.gz")


@pytest.fixture(scope="session")
def archive(archive_path):
    from allennlp.models import load_archive

    loaded = load_archive(archive_path)
    loaded.model.eval()
    return loaded


@pytest.fixture(scope="session")
def export_path(archive_path, made_once):
    """That archive's float export, with auto."""

    def export(folder):
        valid = write_lines(folder / "valid.jsonl", planted(300, seed=5))
        flags = "--valid", valid, "--max-drop", "2", "--precision", "float"
        assert main(["export", archive_path, "-o", str(folder / "model"), *flags]) == 0

    return made_once("export", export) / "model"


@pytest.fixture(scope="session")
def tags_archive(made_once):
    """The default model for several labels."""

    def train(folder):
        data, valid = (write_lines(folder / f"{n}.jsonl", tagged(400, seed=n)) for n in (0, 1))
        assert main(["train", data, "--valid", valid, "-o", str(folder / "run")]) == 0
        assert main(["export", str(folder / "run"), "-o", str(folder / "export")]) == 0

    return made_once("tags", train) / "run" / "model.tar.gz"


@pytest.fixture(scope="session")
def tags_export(tags_archive):
    return tags_archive.parents[1] / "export"


@pytest.fixture
def run(capsys):
    """Run `allennlp-budget` here. Gives its standard output, and keeps the rest in `run.errors`."""
    import torch

    def command(*args, status=0):
        capsys.readouterr()  # What a fixture printed earlier is not this command's output.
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
