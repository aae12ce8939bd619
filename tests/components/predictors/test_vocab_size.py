"""The second dial, through the real commands."""

import json
from functools import partial

import numpy as np
import pytest
import torch
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from allennlp_budget.errors import InputError
from allennlp_budget.training import once
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import SIGNAL_WORDS, planted, write_lines

TEXT = "w0 w1 superb w2"


@pytest.fixture(scope="module")
def vvd_archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vvd")
    overrides = {
        "train_data_path": write_lines(folder / "train.jsonl", planted(600, seed=0)),
        "validation_data_path": None,
        "min_batches_per_epoch": 50,
        "model.embedder.embedding_dim": 8,
        "model.encoder.hidden_size": 8,
        "model.integrator.hidden_size": 8,
        "trainer.num_epochs": 4,
    }
    allennlp("train", CONFIGS / "bcn_dag_vvd.jsonnet", "-s", folder / "run", "-o", overrides)
    return folder / "run" / "model.tar.gz"


@pytest.fixture
def predict(vvd_archive, tmp_path):
    return partial(predict_lines, vvd_archive, tmp_path)


def known_words(model, size):
    rows = np.arange(model.vocab.get_vocab_size())
    known = rows[model.dials().vocabulary.knows(rows, size)]
    return set(map(model.vocab.get_token_from_index, known))


def test_the_ranking_is_vvds_else_by_worth(vvd_archive, archive, archive_path):
    assert len(known_words(load_archive(vvd_archive).model, 8) & SIGNAL_WORDS) >= 6
    assert known_words(archive.model, 8) == SIGNAL_WORDS
    model = load_archive(archive_path, overrides={"model.vocab_ranking": "frequency"}).model
    assert known_words(model, 2) == {"w0", "w1"}


def test_a_line_beats_the_predictor_which_beats_the_model(predict):
    # With the first words preferred, what is read shows which are known.
    lines = [
        {"text": "w9 w1 w0", "max_words": 1, "selector": "first"} | extra
        for extra in ({}, {"vocab_size": 10**30})
    ]
    model = "-o", {"model.vocab_size": 1, "model.vocab_ranking": "frequency"}

    def starts(*flags):
        return [output["spans"][0][0] for output in predict(lines, *flags)]

    assert starts() == [0, 0]
    assert starts(*model) == [6, 0]
    assert starts(*model, "--predictor-args", {"vocab_size": 2}) == [3, 0]


def test_a_cut_word_is_the_same_as_an_unknown_one(predict):
    cut, unknown, whole, above = predict(
        [
            {"text": TEXT, "vocab_size": 8},
            {"text": "x y superb z"},
            {"text": TEXT},
            {"text": TEXT, "vocab_size": 10_000},
        ]
    )
    assert cut["probs"] == unknown["probs"] != whole["probs"]
    assert cut["words_total"] == 4
    assert above == whole


def test_a_model_whose_words_are_all_cut_still_answers(predict, vvd_archive, tmp_path):
    nothing = {"model.embedder.threshold": -99}
    cut, unknown = predict([{"text": TEXT}, {"text": "a b c d"}], "-o", nothing)
    assert cut["probs"] == unknown["probs"]
    assert sum(cut["probs"].values()) == pytest.approx(1)
    data = write_lines(tmp_path / "data.jsonl", planted(5, seed=1))
    allennlp("evaluate", vvd_archive, data, "-o", nothing, "--output-file", tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["vocab@-3%"] == 0


@pytest.mark.parametrize("size", [0, -5, 0.5])
def test_a_bad_size_is_named_in_each_form(predict, size):
    message = f"vocab_size must be a whole number of at least 1, not {size}$"
    line = {"text": TEXT}
    for lines, *flags in [
        ([line | {"vocab_size": size}],),
        ([line], "--predictor-args", {"vocab_size": size}),
        ([line], "-o", {"model.vocab_size": size}),
    ]:
        with pytest.raises(InputError, match=message):
            predict(lines, *flags)


def test_a_selector_without_a_table_cannot_order_the_vocabulary(vvd_archive):
    with pytest.raises(
        InputError, match=r'one of \["frequency", "vvd", "we", "words"\], not "first"'
    ):
        load_archive(vvd_archive, overrides={"model.vocab_ranking": "first"})


def test_the_sweep_agrees_with_evaluate(predict, vvd_archive, tmp_path):
    records = planted(60, seed=5)
    args = "--predictor-args", {"budgets": [1], "vocab_sizes": [1, 8]}
    last = predict(records, "--predictor", "budget_sweep", "--batch-size", 32, *args)[-1]
    swept = {size: each["accuracy"]["1.0"] for size, each in last["vocab_sizes"].items()}
    assert swept["1"] < 0.9 < swept["8"]

    flags = "-o", {"model.vocab_size": 1, "model.vocab_sizes": [1, 8]}
    allennlp(
        "evaluate", vvd_archive, tmp_path / "in.jsonl", *flags, "--output-file", tmp_path / "m"
    )
    metrics = json.loads((tmp_path / "m").read_text())
    assert metrics["accuracy"] == metrics["vocab_accuracy@1"] == swept["1"]
    assert metrics["vocab_accuracy@8"] == swept["8"]
    assert metrics["vocab@-5%"] == 8
    assert 0.8 < metrics["vocab_auc"] < 1


def test_vvds_ranking_also_selects_words(vvd_archive):
    predictor = Predictor.from_path(vvd_archive, selector="vvd", budget=0.25)
    assert predictor.predict_json({"text": TEXT})["spans"] == [[6, 12]]


def test_aggregation_gives_each_training_example_one_of_the_sizes(archive_path):
    sizes = {"model.training_vocab_sizes": [1, 2, 10_000], "model.word_dropout": 0}
    sizes["model.vocab_ranking"] = "frequency"
    model = load_archive(archive_path, overrides=sizes).model
    seen = []
    model.embedder.register_forward_pre_hook(lambda _, args: seen.append(args[0][0]))
    torch.manual_seed(0)
    tokens = {"tokens": {"tokens": torch.tensor([[2, 3, 50]] * 40)}}
    model.train()(tokens=tokens, label=torch.zeros(40, dtype=torch.long))
    model.eval()(tokens=tokens)
    trained, evaluated = seen
    assert {tuple(row) for row in trained.view(-1, 3).tolist()} == {
        (2, 1, 1),
        (2, 3, 1),
        (2, 3, 50),
    }
    assert set(evaluated.tolist()) == {2, 3, 50}


def test_the_grid_of_sizes_does_not_enter_the_loss(vvd_archive, tmp_path):
    data, output = write_lines(tmp_path / "data.jsonl", planted(9, seed=1)), tmp_path / "m.json"
    losses = set()
    for sizes in [], [1, 2]:
        flags = "-o", {"model.vocab_sizes": sizes}, "--output-file", output
        allennlp("evaluate", vvd_archive, data, *flags)
        losses.add(json.loads(output.read_text())["loss"])
    assert len(losses) == 1


def test_alpha_stands_still_while_the_word_selector_learns(vvd_archive):
    _, weights = once.load(vvd_archive.parent / "selectors" / "we" / "finished.th")
    assert set(weights["embedder.log_alpha"].tolist()) == {-5}
