"""The selector "context", on texts whose label turns on two words side by side."""

import random

import numpy as np
import pytest
from allennlp.models import load_archive

import allennlp_budget
from allennlp_budget.core.packed import Packed
from allennlp_budget.export.run import ExportOptions
from tests.commands import CONFIGS, allennlp, export
from tests.corpus import FILLER, write_lines
from tests.training.test_recipes import Watch


def negations(count, seed):
    """Every text has a "not", and only its place matters."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        word, is_negated = draw.choice(["good", "bad"]), draw.random() < 0.5
        before, between, after = (draw.choices(FILLER[:40], k=k) for k in (3, 3, 2))
        middle = [*between, "not", word] if is_negated else ["not", *between, word]
        label = "pos" if (word == "good") != is_negated else "neg"
        rows.append({"text": " ".join(before + middle + after), "label": label})
    return rows


def trained(folder, rows, **overrides):
    keys = {
        "train_data_path": write_lines(folder / "train.jsonl", rows),
        "validation_data_path": None,
        "min_batches_per_epoch": 1,
        "model.selectors": {name: {"type": name} for name in ("context", "frequency")},
        "model.vocab_ranking": "frequency",
        "model.selector": "context",
        "warm_start_trainer.num_epochs": 1,
        "trainer.callbacks": [{"type": "watch"}],
    }
    allennlp("train", CONFIGS / "cnn_dag.jsonnet", "-s", folder / "run", "-o", keys | overrides)
    return folder / "run" / "model.tar.gz"


@pytest.fixture(scope="module")
def negating(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("context"), negations(600, 0))


def read(model, text, **settings):
    [answer] = model.predict([text], **settings)
    return [text[start:end] for start, end in answer.spans]


def test_not_is_read_only_where_it_negates(negating):
    model = allennlp_budget.load(negating)
    assert read(model, "not w1 w2 w3 w4 not good w5 w6 w7", budget=0.2) == ["not good"]
    assert read(model, "not w1 w2 w3 w4 not good w5 w6 w7", budget=0.2, selector="words") != [
        "not good"
    ]


@pytest.mark.parametrize("size", [None, 10])
def test_an_export_reads_the_same_words(negating, tmp_path, size):
    export(load_archive(negating).model.eval(), tmp_path / "export", ExportOptions(size))
    model = allennlp_budget.load(tmp_path / "export")
    assert read(model, "not w1 w2 w3 w4 not bad w5 w6 w7", budget=0.2) == ["not bad"]


def test_an_export_drops_it_with_the_linear_stage(negating, tmp_path):
    options = ExportOptions(selector="words")
    export(load_archive(negating).model.eval(), tmp_path / "export", options)
    assert not (tmp_path / "export" / "linear.npz").exists()
    with pytest.raises(allennlp_budget.InputError, match=r'one of \["frequency", "words"\]'):
        allennlp_budget.load(tmp_path / "export").predict(["a"], selector="context")


def test_a_training_text_is_not_cut_by_a_stage_that_saw_its_label(tmp_path):
    """A word of a text's own says nothing of a new text, but the fitted stage leans on it."""
    draw = random.Random(0)
    rows = [{"text": f"hint{n % 2} only{n}", "label": "ab"[n % 2]} for n in range(200)]
    for row in draw.sample(rows, 70):
        row["label"] = "ba"["ab".index(row["label"])]
    keys = {"dataset_reader.budgets": [0.5], "model.linear_stage": {"characters": False, "l2": 0.1}}
    model = load_archive(trained(tmp_path, rows, **keys)).model
    texts = Packed.of([model.lexicon.look_up(row["text"].split()) for row in rows])
    assert np.mean(model.dials().scorers["context"].score(texts).reshape(-1, 2).argmax(1)) > 0.3
    assert set(Watch.texts) == {"hint0", "hint1"}


def test_a_model_without_a_linear_stage_reads_by_words(tmp_path):
    model = load_archive(trained(tmp_path, negations(20, 0), **{"model.linear_stage": None})).model
    assert (model.selector_name, list(model.dials().scorers)) == ("words", ["words", "frequency"])
