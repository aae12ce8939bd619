"""SIGKILL at random points of the real commands.

A point is the nth time that the command opens, renames or removes a file, so a seed fixes it.
"""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import tempfile

import pytest
import torch
from allennlp.models import load_archive

from allennlp_budget import load
from allennlp_budget.commands.main import main
from tests.corpus import planted, write_lines

KILLS = int(os.environ.get("KILLS", "5"))
EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.link", "os.rmdir"}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks")


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path_factory, monkeypatch):
    """A killed command cannot remove its temporary files."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))


def run_until(point, folder, *args):
    """How many points the command passed in `folder`, or None if it was killed."""
    context = multiprocessing.get_context("fork")
    passed = context.Value("i", 0)

    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def note(event, details):
        if event in EVENTS and str(folder) in str(details[0]):
            passed.value += 1
            if passed.value == point:
                sys.setprofile(die)  # Just after the event, when a file is open and still empty.

    def command():
        torch.set_num_threads(1)  # A pool of threads does not survive a fork.
        sys.addaudithook(note)
        os._exit(main(list(map(str, args))))

    process = context.Process(target=command)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return None if process.exitcode else passed.value


def test_training_resumes_to_the_same_weights(tmp_path):
    data = write_lines(tmp_path / "a.jsonl", planted(40, seed=0))
    quick = '{"min_batches_per_epoch": 1, "warm_start_trainer.num_epochs": 2, "model.budgets": [1]}'
    args = "train", data, "--overrides", quick, "-o"
    points = run_until(0, tmp_path / "whole", *args, tmp_path / "whole")
    generator, folder, kills = random.Random(0), tmp_path / "killed", 0
    for number in itertools.count():
        point = generator.randint(1, points * (number + 1) // (2 * KILLS) + 1)
        if run_until(point, folder, *args, folder):
            break
        kills += 1
        if (folder / "model.tar.gz").exists():
            assert load(folder).labels
    assert kills >= 3
    one, other = (load_archive(f / "model.tar.gz").model for f in (tmp_path / "whole", folder))
    assert all(torch.equal(one.state_dict()[k], v) for k, v in other.state_dict().items())


def test_an_export_is_whole_or_absent(archive_path, tmp_path):
    args, texts = ("export", archive_path, "-o"), ["superb w1", "w2 hollow"]
    points = run_until(0, tmp_path, *args, tmp_path / "earlier")
    wanted, folder = load(tmp_path / "earlier").predict(texts), tmp_path / "new"
    for point in sorted(random.Random(0).sample(range(1, points), min(KILLS, points - 1))):
        assert folder.exists() or run_until(point, tmp_path, *args, folder) is None
        assert not folder.exists() or load(folder).predict(texts) == wanted
    assert folder.exists() or run_until(0, tmp_path, *args, folder)
    assert load(folder).predict(texts) == load(tmp_path / "earlier").predict(texts) == wanted
    assert sorted(each.name for each in tmp_path.iterdir()) == ["earlier", "new"]


def test_a_report_replaces_the_earlier_one_whole_or_not_at_all(export_path, tmp_path):
    data, page = write_lines(tmp_path / "a.jsonl", planted(9, seed=1)), tmp_path / "out" / "r.html"
    args = "report", export_path, data, "-o", page, "--force"
    points, seen = run_until(0, page.parent, *args), set()
    for point in range(1, points + 1):
        page.write_text("earlier")
        assert run_until(point, page.parent, *args) is None
        seen.add(page.read_text().split()[-1])
    assert seen == {"earlier", "</html>"}
