"""A shipped config fits its schedule to the data, and says so when it ends far behind."""

import json
import random

import pytest
from allennlp.training import TrainerCallback

from allennlp_budget.components.readers.fragments import SampledFragmentsReader
from allennlp_budget.fitting.schedule import MOST_EPOCHS, Workload
from tests.commands import CONFIGS, allennlp
from tests.corpus import FILLER, write_lines


@TrainerCallback.register("note_schedule")
class NoteSchedule(TrainerCallback):
    seen = []  # noqa: RUF012

    def on_start(self, trainer, **kwargs):
        rates = [group["initial_lr"] for group in trainer.optimizer.param_groups]
        self.seen.append((trainer._num_epochs, *rates))


@pytest.fixture(autouse=True)
def _whole_schedules(monkeypatch):
    monkeypatch.setattr("allennlp_budget.fitting.schedule.MOST_EPOCHS", MOST_EPOCHS)


def intents(labels, each, seed):
    """Each label has a word of its own, among a few fillers."""
    draw = random.Random(seed)
    return [
        {"text": " ".join([*draw.choices(FILLER[:30], k=3), f"key{label}"]), "label": f"l{label}"}
        for label in list(range(labels)) * each
    ]


@pytest.fixture
def train(tmp_path):
    def run(train, valid, config="lstm_dag", **overrides):
        NoteSchedule.seen.clear()
        keys = {
            "train_data_path": write_lines(tmp_path / "train.jsonl", train),
            "validation_data_path": write_lines(tmp_path / "valid.jsonl", valid),
            "model.selectors": {},
            "model.budgets": [1],
            "min_batches_per_epoch": 1,
            "warm_start_trainer.callbacks": [{"type": "note_schedule"}],
            "trainer.callbacks": [{"type": "note_schedule"}],
        }
        path = CONFIGS / f"{config}.jsonnet"
        allennlp("train", path, "-fs", tmp_path / "run", "-o", keys | overrides)
        return json.loads((tmp_path / "run" / "metrics.json").read_text())

    return run


def test_bcn_learns_many_labels_as_shipped(train):
    metrics = train(intents(32, 15, 0), intents(32, 3, 1), "bcn_dag")
    assert NoteSchedule.seen == [(12, 4e-3, 4e-3), (2, 2e-3, 2e-3)]
    assert metrics["best_validation_accuracy"] > 0.95
    assert "warning" not in metrics


@pytest.mark.parametrize(
    ("given", "words", "wanted"),
    [
        ("auto", 8, [0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1]),
        ("auto", 50, [0.1, 0.15, 0.2, 0.3, 1]),
        ([0.1, 1], 8, [0.1, 1]),
    ],
)
def test_a_few_words_are_cut_at_larger_budgets(given, words, wanted):
    reader = SampledFragmentsReader(budgets=given).for_texts_of(words)
    assert [budget for _, budget in reader.plan] == wanted


def test_a_users_values_win_and_too_little_training_is_named(train):
    own = {"warm_start_trainer.num_epochs": 1, "trainer.optimizer.lr": 1e-5}
    metrics = train(intents(32, 5, 0), intents(32, 3, 1), **own, **{"model.linear_start": 0})
    assert NoteSchedule.seen == [(1, 6e-3, 4e-3), (2, 3e-3, 1e-5)]
    assert "against 100.0% on whole validation texts" in metrics["warning"]
    assert "it has not learned enough" in metrics["warning"]


def test_a_model_that_learned_by_heart_is_named(train):
    """In training the order of two words gives the label away, and the key word seldom shows."""
    texts = [("a b", "x"), ("b a", "y")]
    rows = [
        {"text": f"{order} {f'key{label}' * (n < 1)}", "label": label}
        for n in range(100)
        for order, label in texts
    ]
    valid = [{"text": "b a keyx", "label": "x"}, {"text": "a b keyy", "label": "y"}] * 10
    keys = {"model.word_dropout": 0, "model.linear_start": 0, "dataset_reader.budgets": [1]}
    metrics = train(rows, valid, **keys)
    assert "it has learned them by heart" in metrics["warning"]


def test_the_train_command_passes_the_warning_on(run, tmp_path):
    data = write_lines(tmp_path / "data.jsonl", intents(32, 10, 0))
    keys = {"model.selectors": None, "min_batches_per_epoch": 1, "warm_start_trainer.num_epochs": 1}
    flags = "--config", "lstm_dag", "--overrides", json.dumps(keys | {"model.linear_start": 0})
    run("train", data, "-o", tmp_path / "run", *flags)
    assert "This model is far behind a linear one" in run.errors


@pytest.mark.parametrize(
    ("work", "batches", "epochs"),
    [
        (Workload(20_000, 270, 2, False, True), 625, 1),
        (Workload(15_000, 8, 150, False, True), 469, 10),
        (Workload(20_000, 47, 4, False, False), 313, 3),
        (Workload(15_000, 8, 150, True, False), 469, 3),
        (Workload(20_000, 47, 4, True, False), 625, 1),
    ],
)
def test_epochs_follow_the_labels_and_the_corpus(work, batches, epochs):
    assert work.on_whole_texts(range(batches)).epochs == epochs


def test_an_epoch_of_all_the_fragments_counts_as_that_many_readings():
    work = Workload(20_000, 45, 4, is_pretrained=False, knows_linear_stage=False)
    assert [work.on_whole_texts(range(625 * n), n).epochs for n in (1, 6)] == [3, 1]
