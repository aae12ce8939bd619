"""Two workers, and a corpus that is never in memory all at once."""

import gc
import json
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.models import load_archive
from more_itertools import chunked

from allennlp_budget import load
from allennlp_budget.fitting.census import Census
from allennlp_budget.schema.records import Record
from allennlp_budget.training import once
from allennlp_budget.training.sampling import sampled
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, write_lines
from tests.training import probe  # noqa: F401

TRAINERS = "selector_trainer", "warm_start_trainer", "trainer"
PROBES = {f"{each}.callbacks": [{"type": "probe"}] for each in TRAINERS}
STAGES = "selectors/we", "warm_start", "."


def notes_in(folder, rank=0):
    return json.loads((folder / f"probe_{rank}.json").read_text())


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """65 training texts make three batches on one worker and two on the other."""
    work = tmp_path_factory.mktemp("workers")
    held_out = [*planted(8, seed=1), {"text": "unheard of", "label": "odd"}]
    settings = PROBES | {
        "train_data_path": write_lines(work / "train.jsonl", planted(65, seed=0)),
        "validation_data_path": write_lines(work / "valid.jsonl", held_out),
        "test_data_path": write_lines(work / "test.jsonl", held_out[:1]),
        "evaluate_on_test": True,
        "data_loader.batch_sampler.batch_size": 16,
        "validation_data_loader.batch_size": 4,
        "trainer.checkpointer.save_every_num_seconds": 0.01,
        "min_batches_per_epoch": 1,
        "model.analyse": True,
        "model.budgets": [0.2, 1],
    }
    command = "train", CONFIGS / "bcn_dag_vvd.jsonnet", "-o"
    allennlp(*command, settings, "-s", work / "one")
    settings["distributed"] = {"cuda_devices": [-1, -1]}
    flags = "-s", work / "two", "--include-package", "tests.training.probe"
    allennlp(*command, settings, *flags)
    return SimpleNamespace(one=work / "one", two=work / "two", valid=work / "valid.jsonl")


@pytest.mark.parametrize("stage", STAGES)
def test_the_workers_end_each_stage_with_the_same_weights(runs, stage):
    first, second = notes_in(runs.two / stage), notes_in(runs.two / stage, 1)
    assert first["sums"] == second["sums"]
    assert any("embedder.weight" in key for key in first["sums"])


@pytest.mark.parametrize("stage", STAGES[:2])
def test_uneven_shards_cover_every_text(runs, stage):
    for rank in 0, 1:
        assert set(notes_in(runs.two / stage, rank)["ids"]) == set(range(rank, 65, 2))


def test_parameter_groups_match_as_in_one_process(runs):
    one, two = (notes_in(each / "warm_start")["rates"] for each in (runs.one, runs.two))
    assert one[0] == two[0] == 2e-3
    assert len(one) == len(two)


def test_the_vocabulary_and_the_linear_models_are_those_of_one_process(runs):
    one, two = (load_archive(each / "model.tar.gz").model for each in (runs.one, runs.two))
    assert one.lexicon.rows == two.lexicon.rows
    assert one.task.names == two.task.names
    assert np.array_equal(*(each.dials().scorers["words"].table for each in (one, two)))
    assert np.array_equal(*(each.data.parts.linear.weights for each in (one, two)))


def test_the_metrics_cover_all_the_held_out_texts(runs, tmp_path):
    allennlp("evaluate", runs.two / "model.tar.gz", runs.valid, "--output-file", tmp_path / "m")
    wanted, found = (json.loads(p.read_text()) for p in (tmp_path / "m", runs.two / "metrics.json"))
    assert wanted["unseen_labels"] == 1
    for name in "accuracy@0.2", "accuracy@1.0", "unseen_labels", "words_read@0.2", "distance@0.2":
        assert found[f"best_validation_{name}"] == pytest.approx(wanted[name], abs=1e-5)
    [record] = planted(1, seed=1)
    [answer] = load(runs.two).predict([record["text"]], 0.2)
    assert found["test_accuracy@0.2"] == (answer.label == record["label"])
    assert found["test_words_read@0.2"] == answer.words_read / answer.words_total


def test_a_vocabulary_from_held_out_texts_is_refused(tmp_path, tiny_data):
    settings = tiny_data | {"datasets_for_vocab_creation": ["train", "test"]}
    with pytest.raises(ConfigurationError, match="datasets_for_vocab_creation"):
        allennlp("train", CONFIGS / "cnn_dag.jsonnet", "-s", tmp_path / "run", "-o", settings)


def test_lazy_loading_trains_on_every_text_with_a_sample_for_the_selectors(tmp_path):
    config = tmp_path / "lazy.jsonnet"
    recipes, base = (
        f"(import '{CONFIGS / each}')" for each in ("recipes.libsonnet", "cnn_dag.jsonnet")
    )
    config.write_text(f"{base} + {recipes}.lazy(100)")
    settings = PROBES | {
        "train_data_path": write_lines(tmp_path / "train.jsonl", planted(650, seed=0)),
        "validation_data_path": write_lines(tmp_path / "valid.jsonl", planted(50, seed=1)),
        "sample_words": 8000,
        "min_batches_per_epoch": 1,
    }
    allennlp("train", config, "-s", tmp_path / "run", "-o", settings)
    assert sorted(notes_in(tmp_path / "run" / "warm_start")["ids"]) == list(range(650))
    assert 150 < len(once.load(tmp_path / "run" / "warm_start" / "teacher.th")) < 250
    state = torch.load(next((tmp_path / "run").glob("training_state_*")))
    schedule = state["learning_rate_scheduler"]
    assert schedule["total_steps"] == schedule["steps"] == 2 * (6 * 4 + 2)
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert metrics["best_validation_accuracy@0.2"] > 0.9


@pytest.fixture
def small_chunks(monkeypatch):
    """Sample in chunks of 20 records, and empty Python's free lists before each.

    Python keeps up to 2,000 freed tuples of each length, and tracemalloc counts them as in use.
    Only a full collection releases them. Freezing the older objects makes that quick.
    """

    def chunks_of(records):
        for chunk in chunked(records, 20):
            gc.collect()
            yield chunk

    monkeypatch.setattr("allennlp_budget.training.sampling.chunks_of", chunks_of)
    gc.freeze()
    yield
    gc.unfreeze()


def test_the_sample_is_even_and_its_memory_does_not_grow_with_the_corpus(small_chunks):
    peaks = []
    for count in 500, 500, 5000:  # The first also loads the tokenizer's tables.
        labels = ("neg" if row < count / 2 else "pos" for row in range(count))
        records = (Record(("w1 " * 90,), label) for label in labels)
        tracemalloc.start()
        kept, texts = sampled(records, Census().add, 20_000)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (texts, len(kept.records)) == (count, 200)
        assert [each.label for each in kept.records].count("neg") == pytest.approx(100, abs=2)
    assert peaks[2] < 1.2 * peaks[1]
