"""`--recover` ends on the very weights of a run that was never interrupted."""

import json

import pytest
import torch
from allennlp.models import load_archive
from allennlp.training import GradientDescentTrainer, TrainerCallback

from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, write_lines

BATCHES_PER_EPOCH = 3
EARLY_BATCHES = 4 * BATCHES_PER_EPOCH  # The WE selector's, then the warm start's.


class Killed(BaseException):
    """Unlike Ctrl-C, AllenNLP does not tidy up after this."""


@TrainerCallback.register("stop")
class Stop(TrainerCallback):
    batches_left = -1
    error = Killed

    def on_batch(self, *args, is_training, **kwargs):
        Stop.batches_left -= is_training
        if Stop.batches_left == 0:
            Stop.batches_left = -1
            raise Stop.error


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    overrides = {
        "train_data_path": write_lines(data / "train.jsonl", planted(30, seed=0)),
        "min_batches_per_epoch": BATCHES_PER_EPOCH,
        "validation_data_path": str(data / "train.jsonl"),
        # The last epoch then wins, and its weights depend on every earlier step.
        "trainer.validation_metric": "-loss",
        "model.budgets": [0.2, 1],
    }
    for trainer in "selector_trainer", "warm_start_trainer", "trainer":
        overrides[f"{trainer}.num_epochs"] = 2
        overrides[f"{trainer}.callbacks"] = [{"type": "stop"}]
        overrides[f"{trainer}.checkpointer.save_every_num_batches"] = 2

    def run(folder, *flags, **extra):
        allennlp(
            "train", CONFIGS / "bcn_dag.jsonnet", "-s", folder, "-o", overrides | extra, *flags
        )
        return load_archive(folder / "model.tar.gz").model.state_dict()

    return run


@pytest.fixture(scope="module")
def uninterrupted(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    weights = train(folder)
    assert json.loads((folder / "metrics.json").read_text())["best_epoch"] == 1
    return weights


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)


def test_the_seed_alone_decides_the_result(train, uninterrupted, tmp_path):
    assert same(train(tmp_path / "again"), uninterrupted)
    assert not same(train(tmp_path / "other", random_seed=14), uninterrupted)


@pytest.mark.parametrize("batch", [1, 4, 6, 10, 12, 13, 15, 18])
def test_a_run_killed_in_any_stage(train, uninterrupted, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(Stop, "batches_left", batch)
    with pytest.raises(Killed):
        train(tmp_path)
    monkeypatch.setattr(Stop, "batches_left", 100)
    assert same(train(tmp_path, "--recover"), uninterrupted)
    batches_run = 100 - Stop.batches_left
    assert batches_run <= 6 * BATCHES_PER_EPOCH - batch + 2


@pytest.mark.parametrize(
    "name", ["model_state_e2_b0", "training_state_e2_b0", "finished", "teacher"]
)
def test_a_run_killed_while_writing(train, uninterrupted, tmp_path, monkeypatch, name):
    save = torch.save

    def save_or_die(state, path, **options):
        save(state, path, **options)
        if name in str(path):
            path.write_bytes(b"half a file")
            raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(torch, "save", save_or_die)
        with pytest.raises(Killed):
            train(tmp_path)
    assert same(train(tmp_path, "--recover"), uninterrupted)


def test_a_run_killed_between_its_checkpoint_and_its_best_weights(
    train, uninterrupted, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        try_train = GradientDescentTrainer._try_train

        def lose_best_weights(trainer):
            result = try_train(trainer)
            if (tmp_path / "best.th").exists():
                (tmp_path / "best.th").unlink()
                raise Killed
            return result

        patch.setattr(GradientDescentTrainer, "_try_train", lose_best_weights)
        with pytest.raises(Killed):
            train(tmp_path)
    assert same(train(tmp_path, "--recover"), uninterrupted)


def test_a_finished_run_is_not_trained_again(train, uninterrupted, tmp_path, monkeypatch):
    train(tmp_path)
    monkeypatch.setattr(Stop, "batches_left", 1)
    assert same(train(tmp_path, "--recover"), uninterrupted)


@pytest.mark.parametrize(("batch", "archived"), [(EARLY_BATCHES, False), (EARLY_BATCHES + 4, True)])
def test_ctrl_c_archives_only_the_last_stage(train, tmp_path, monkeypatch, batch, archived):
    monkeypatch.setattr(Stop, "batches_left", batch)
    monkeypatch.setattr(Stop, "error", KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path)
    assert (tmp_path / "model.tar.gz").exists() == archived
