"""A shipped config fits its schedule to the data."""

import json
import random

import pytest
from allennlp.training import TrainerCallback

from allennlp_budget.components.readers.fragments import SampledFragmentsReader
from allennlp_budget.fitting.schedule import MOST_EPOCHS, Workload, schedule_for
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


@pytest.mark.parametrize(
    ("given", "words", "wanted"),
    [
        ("auto", 8, [0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1]),
        ("auto", 50, [0.1, 0.15, 0.2, 0.3, 1]),
        ([0.1, 1], 8, [0.1, 1]),
    ],
)
def test_a_few_words_are_cut_at_larger_budgets(given, words, wanted):
    budgets = schedule_for(Workload(1000, words, 2)).budgets
    reader = SampledFragmentsReader(budgets=given).with_auto_budgets(budgets)
    assert [budget for _, budget in reader.plan] == wanted


def test_a_users_values_win(train):
    own = {"warm_start_trainer.num_epochs": 1, "trainer.optimizer.lr": 1e-5}
    train(intents(32, 5, 0), intents(32, 3, 1), **own, **{"model.linear_start": 0})
    assert NoteSchedule.seen == [(1, 6e-3, 4e-3), (2, 3e-3, 1e-5)]


def test_auto_means_the_same_as_no_value_and_sized_for_states_the_data_s_size(train, tmp_path):
    (config := tmp_path / "sized.jsonnet").write_text(
        f"local recipes = import '{CONFIGS}/recipes.libsonnet';"
        f"(import '{CONFIGS}/cnn_dag.jsonnet') + recipes.joined + recipes.sized_for(1e5, 100)"
    )
    train(intents(4, 5, 0), intents(4, 3, 1), str(config.with_suffix("")))
    assert NoteSchedule.seen == [(1, 2e-3, 2e-3), (2, 1e-3, 1e-3)]


def test_allennlp_find_lr_takes_a_shipped_config(tiny_data, tmp_path):
    del tiny_data["min_batches_per_epoch"]
    flags = "-s", tmp_path / "lr", "--num-batches", 11, "-o", tiny_data
    allennlp("find-lr", CONFIGS / "bcn_dag.jsonnet", *flags)
    assert (tmp_path / "lr" / "lr-losses.png").stat().st_size


@pytest.mark.parametrize(
    ("work", "batch_size", "epochs"),
    [
        (Workload(20_000, 270, 2, knows_linear_stage=True), 32, 1),
        (Workload(15_000, 8, 150, knows_linear_stage=True), 32, 10),
        (Workload(20_000, 47, 4), 64, 3),
        (Workload(20_000, 47, 4, copies=6), 32, 1),
        (Workload(15_000, 8, 150, is_pretrained=True), 32, 3),
        (Workload(20_000, 47, 4, is_pretrained=True), 32, 1),
        (Workload(5000, 20, 2, is_joined=True), None, 3),
        (Workload(5000, 20, 2, is_joined=True, has_lazy_vectors=True), None, 6),
        (Workload(500, 20, 2, is_joined=True, has_lazy_vectors=True), None, 3),
        (Workload(20_000, 270, 2, is_joined=True), None, 1),
    ],
)
def test_epochs_follow_the_labels_and_the_corpus(work, batch_size, epochs):
    assert schedule_for(work, batch_size).first.epochs == epochs


@pytest.mark.parametrize(("texts", "batches"), [(36, 10), (5000, 50)])
def test_fine_tuning_reads_a_few_texts_up_to_five_times_in_an_epoch(texts, batches):
    assert schedule_for(Workload(texts, 9, 2, is_pretrained=True), 32).min_batches == batches
