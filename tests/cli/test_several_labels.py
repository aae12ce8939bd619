"""The task of several labels, and weights, through every command."""

import csv
import io
import json
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from allennlp_budget import load
from allennlp_budget.commands.main import main
from allennlp_budget.schema.settings import Settings
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import TAGS, tagged, write_lines
from tests.tiny_transformers import save_tiny

TEXTS = ["w1 goal w2 soup", "w1 w2 w3", "w4 drum w1"]
WANTED = [{"food", "sport"}, set(), {"music"}]
QUICK = json.dumps({"min_batches_per_epoch": 1})


def sets(model, *settings, **more):
    return [set(each.labels) for each in load(model).predict(TEXTS, *settings, **more)]


@pytest.fixture
def data(tmp_path):
    return write_lines(tmp_path / "test.jsonl", tagged(200, seed=2))


def test_an_archive_and_its_export_give_the_labels_at_every_dial(tags_archive, tags_export):
    for model in tags_archive, tags_export:
        for settings in (
            {},
            {"budget": 0.5},
            {"vocab_size": 20},
            {"budget": "auto"},
            {"max_drop": 9},
        ):
            assert sets(model, **settings) == WANTED, settings
    [one], [other] = (load(each).predict(TEXTS[:1]) for each in (tags_archive, tags_export))
    assert other.probs == pytest.approx(one.probs, abs=0.02)
    assert one.label is None
    assert sum(one.probs.values()) > 1.5
    assert one.labels == sorted(one.labels, key=one.probs.get, reverse=True)
    assert pickle.loads(pickle.dumps(one)) == one


def test_classify_writes_labels_that_can_be_read_back(run, tags_export, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    found = [
        json.loads(e)
        for e in run("classify", tags_export, tmp_path / "a.txt", "--explain").splitlines()
    ]
    assert [set(each["labels"]) for each in found] == WANTED
    assert list(found[0]) == ["labels", "probs", "words_read", "words_total", "evidence"]
    assert {TEXTS[0][a:b] for a, b, _ in found[0]["evidence"][:2]} == {"goal", "soup"}
    table = run("classify", tags_export, tmp_path / "a.txt", "--format=csv", "--top-k=2")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [set(filter(None, each["labels"].split(";"))) for each in rows] == WANTED
    assert {rows[0]["label"], rows[0]["label_2"]} == WANTED[0]


def test_evaluate_agrees_with_allennlp_and_with_counting(run, tags_archive, tmp_path):
    rows = tagged(200, seed=2)
    rows[0] = {"text": "w1 soup w2", "labels": ["music", "unheard of"]}
    data = write_lines(tmp_path / "a.jsonl", rows)
    answers = [set(e.labels) for e in load(tags_archive).predict([each["text"] for each in rows])]
    right = sum(len(own & set(row["labels"])) for own, row in zip(answers, rows, strict=True))
    wanted = 2 * right / (sum(map(len, answers)) + sum(len(each["labels"]) for each in rows))
    summary = json.loads(run("evaluate", tags_archive, data, "--json"))
    assert summary["budgets"][-1]["micro_f1"] == pytest.approx(wanted)
    assert {"macro_f1", "precision_at_1"} <= summary["budgets"][-1].keys()
    assert summary["unseen_labels"] == {"unheard of": 1}
    assert summary["labels"]["unheard of"] == {"precision": 0, "recall": 0, "f1": 0, "support": 1}
    assert {"truth": "music", "answer": "food", "count": 1} in summary["confusions"]
    assert summary["frontier"][0]["micro_f1"] > 0.95
    allennlp("evaluate", tags_archive, data, "--output-file", tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["micro_f1"] == pytest.approx(wanted)
    *_, last = predict_lines(
        tags_archive, tmp_path, rows, "--predictor", "budget_sweep", "--batch-size=64"
    )
    assert last["micro_f1"]["1.0"] == pytest.approx(wanted)


def test_max_error_keeps_only_the_sure_labels(run, tags_export, data):
    summary = json.loads(run("evaluate", tags_export, data, "--max-error", "5", "--json"))
    assert summary["error"] <= 0.05
    assert summary["answered"] > 0.9  # A text that rightly has no tag is answered too.
    model, strange = load(tags_export), ["soup goal" + " qqq" * n for n in range(12)]
    usual, careful = (model.predict(strange, max_error=each) for each in (100, 5))
    assert all(set(a.labels) <= set(b.labels) for a, b in zip(careful, usual, strict=True))
    assert sum(len(e.labels) for e in careful) < sum(len(e.labels) for e in usual)


@pytest.mark.parametrize("config", ["lstm_jump", "cnn_vvd", "rcnn"])
def test_a_shipped_config_needs_only_the_reader_s_task(config, tmp_path):
    source = "bcn_dag" if config == "rcnn" else config
    more = " + recipes.rcnn_selector" * (config == "rcnn")
    (tmp_path / "a.jsonnet").write_text(
        f"local recipes = import '{CONFIGS}/recipes.libsonnet';"
        f"(import '{CONFIGS}/{source}.jsonnet'){more} + "
        + ("{dataset_reader+: {task: 'multilabel'}}" if "vvd" in config else "recipes.multilabel")
    )
    data = {
        "train_data_path": write_lines(tmp_path / "train.jsonl", tagged(64, seed=0)),
        "validation_data_path": write_lines(tmp_path / "valid.jsonl", tagged(12, seed=1)),
        "min_batches_per_epoch": 1,
        "model.selectors.l1": {"type": "bag_of_words"},
    }
    allennlp("train", tmp_path / "a.jsonnet", "-s", tmp_path / "run", "-o", data)
    assert "best_validation_mean_micro_f1" in (tmp_path / "run/metrics.json").read_text()
    assert set(load(tmp_path / "run").predict(["soup"], 0.5)[0].probs) == set(TAGS)


def test_pairs(run, tmp_path):
    rows = [{"premise": "w1 w2", "hypothesis": e.pop("text")} | e for e in tagged(300, seed=0)]
    epochs = {"warm_start_trainer.num_epochs": 4, "trainer.num_epochs": 1}
    quick = "--overrides", json.dumps({"model.selectors": None} | epochs)
    run("train", write_lines(tmp_path / "a.jsonl", rows), *quick, "-o", tmp_path / "out")
    answers = load(tmp_path / "out").predict([("w1 w2", each) for each in TEXTS])
    assert [set(each.labels) for each in answers] == WANTED


@pytest.mark.parametrize("frozen", [True, False])
def test_an_encoder_teaches_them(run, tmp_path, frozen):
    rows = [each | {"weight": 1 + n % 2} for n, each in enumerate(tagged(120, seed=0))]
    data, others = (
        write_lines(tmp_path / "a.jsonl", rows),
        write_lines(tmp_path / "b.jsonl", tagged(130, seed=1)),
    )
    flags = "--encoder", save_tiny(tmp_path / "bert"), "--weight-column", "weight"
    more = (
        ["--frozen"]
        if frozen
        else [
            "--overrides",
            json.dumps(
                {
                    "student_training.copies": 0,
                    "model.student.adversarial": 0,
                    "student_training.fragment_budgets": [],
                    "min_batches_per_epoch": 1,
                }
            ),
        ]
    )
    run("train", data, *(["--unlabelled", others] * frozen), *flags, *more, "-o", tmp_path / "out")
    run("export", tmp_path / "out", "-o", tmp_path / "light", "--light")
    assert sets(tmp_path / "light") == WANTED


def test_a_classifier_keeps_its_own_probabilities_and_labels(run, tmp_path):
    names = {"id2label": dict(enumerate(TAGS)), "problem_type": "multi_label_classification"}
    source, texts = (
        save_tiny(tmp_path / "bert", head=True, **names),
        [e["text"] for e in tagged(60, 0)],
    )
    (tmp_path / "a.txt").write_text("\n".join(texts))
    quick = json.dumps({"student_training.copies": 0, "student_training.min_batches_per_epoch": 1})
    run(
        "train",
        tmp_path / "a.txt",
        "--classifier",
        source,
        "--overrides",
        quick,
        "-o",
        tmp_path / "out",
    )
    run("export", tmp_path / "out", "-o", tmp_path / "export", "--precision", "float")
    inputs = transformers.AutoTokenizer.from_pretrained(source)(
        texts, padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        original = transformers.AutoModelForSequenceClassification.from_pretrained(source)
        wanted = original(**inputs).logits.sigmoid().numpy()
    for model in "out", "export":
        answers = load(tmp_path / model).predict(texts)
        np.testing.assert_allclose([list(e.probs.values()) for e in answers], wanted, atol=1e-4)
        assert [[tag in e.labels for tag in TAGS] for e in answers] == (wanted > 0.5).tolist()


def test_many_labels_have_a_sparse_linear_stage(tmp_path, monkeypatch):
    for name, value in {"_MANY_LABELS": 10, "_NOT_ZERO": 40 * 30}.items():
        monkeypatch.setattr(f"allennlp_budget.fitting.linear_stage.{name}", value)
    monkeypatch.setattr("allennlp_budget.fitting.cross_validation._ENOUGH_LABELS", 8)
    draw = random.Random(0)
    sets = [draw.sample(range(40), 2) for _ in range(400)]
    rows = [{"text": f"w{a} and w{b}", "labels": [a, b]} for a, b in sets]
    args = (
        write_lines(tmp_path / "a.jsonl", rows),
        "-o",
        str(tmp_path / "out"),
        "--overrides",
        QUICK,
    )
    assert main(["train", *args]) == 0
    model = load(tmp_path / "out")
    assert set(model.predict(["w7 and w31"])[0].labels) == {"7", "31"}
    weights = model._engine.parts.linear.weights
    assert np.count_nonzero(weights) <= 40 * 30 < weights.size / 2


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ([], "common"),
        (["--weight-column", "trust"], "rare"),
        (["--class-weight", "balanced"], "rare"),
    ],
)
def test_weights_move_the_linear_stage_and_the_network(run, tmp_path, flags, wanted):
    kinds = [("maybe", "common", 1)] * 3 + [("maybe", "rare", 12)] + [("surely", "common", 1)] * 9
    rows = [{"text": f"{a} w{n}", "label": b, "trust": c} for n in range(12) for a, b, c in kinds]
    run("train", write_lines(tmp_path / "a.jsonl", rows), *flags, "-o", tmp_path / "out")
    engine = load(tmp_path / "out")._engine
    for role in "linear", "word_network":
        [answer] = replace(engine, weights={role: 1}).answer(["maybe w1"], Settings(), False)
        assert answer.label == wanted


def test_class_weights_need_classes(run, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [{"text": "a", "label": n / 7} for n in range(30)])
    run("train", data, "--class-weight", "balanced", "-o", tmp_path / "out", status=1)
    assert "class weights need texts that are labelled with classes" in run.errors


def test_a_label_with_a_comma_stays_whole_in_every_later_file(run, tmp_path):
    rows = tagged(60, seed=0)
    for row in rows:
        row["labels"] = [each.replace("food", "food, drink") for each in row["labels"]]
    first, later, out = write_lines(tmp_path / "a.jsonl", rows), tmp_path / "b.csv", tmp_path / "o"
    later.write_text('text,tags\nw1 soup,"food, drink"\nw2 drum,music\nw3 goal,sport\nw4,\n')
    (second := tmp_path / "c.csv").write_text(later.read_text().replace("\nw", "\nw1 w"))
    run("train", first, second, "--valid", later, "--overrides", QUICK, "-o", out)
    assert "never saw" not in run.errors
    assert load(out).labels == ["food, drink", "music", "sport"]
    run("export", out, "--valid", later, "-o", tmp_path / "export")
    assert "never saw" not in run.errors
    assert (
        json.loads(run("evaluate", out, later, "--json"))["labels"]["food, drink"]["support"] == 1
    )


def test_a_text_with_two_unseen_labels_is_one_text(run, tags_export, tmp_path):
    rows = [{"text": "soup", "labels": ["food", "new", "newer"]}, {"text": "w1", "labels": []}]
    run("evaluate", tags_export, write_lines(tmp_path / "a.jsonl", rows))
    assert "1 texts have a label that training never saw" in run.errors


@pytest.mark.parametrize(("rows", "is_certified"), [(120, False), (800, True)])
def test_more_rows_are_asked_for_only_where_the_drop_is_not_certified(
    run, tags_archive, tmp_path, rows, is_certified
):
    valid = write_lines(tmp_path / "a.jsonl", tagged(rows, seed=3))
    run("export", tags_archive, "--valid", valid, "-o", tmp_path / "export")
    assert ("1 or 2 it does 100%" not in run.errors) == is_certified
    assert ("at least 897 rows" not in run.errors) == is_certified
