"""`train --linear`, and the folder that any `train` leaves: ready to use, and without torch."""

import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from allennlp_budget import BudgetClassifier, load
from allennlp_budget.commands.main import main
from tests.corpus import FILLER, SIGNAL_WORDS, planted, planted_pairs, tagged, write_lines

WITHOUT_TORCH = """
import sys
class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in "torch allennlp allennlp_models onnx nltk _jsonnet transformers".split():
            raise ModuleNotFoundError(name)
import allennlp_budget.extras
allennlp_budget.extras.find_spec = lambda name: None
sys.meta_path.insert(0, Absent())
from allennlp_budget import BudgetClassifier, load
from allennlp_budget.commands.main import main
"""
NEW = planted(300, seed=9)
TEXTS = [each["text"] for each in NEW]


def without_torch(code, folder):
    command = [sys.executable, "-c", WITHOUT_TORCH + code]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    work = tmp_path_factory.mktemp("linear")
    data, valid = (write_lines(work / f"{n}.jsonl", planted(600, n)) for n in (0, 1))
    assert main(["train", data, "--valid", valid, "--linear", "-o", str(work / "run")]) == 0
    return work / "run"


def test_the_light_install_trains_measures_shrinks_and_predicts(tmp_path, tags_archive):
    write_lines(tmp_path / "a.jsonl", planted(200, seed=0))
    write_lines(tmp_path / "b.jsonl", NEW)
    code = f"""
for command in [
    "train a.jsonl -o plain",
    "train a.jsonl --linear --unlabelled b.jsonl -o more",
    "evaluate plain b.jsonl",
    "report plain b.jsonl -o report.html",
    "export plain --vocab-size 20 -o small",
    "classify small b.jsonl --budget 0.2",
]:
    assert main(command.split()) == 0, command
for config in None, "linear":
    model = BudgetClassifier(config=config).fit(["a fine film", "a dull film"] * 5, [1, 0] * 5)
    assert model.predict(["fine"]).tolist() == [1]
assert load({str(tags_archive.parent)!r}).predict(["w1 soup"])[0].labels == ["food"]
"""
    done = without_torch(code, tmp_path)
    assert done.stderr.count("Training the linear model alone. The extra `train`") == 1
    labels = [json.loads(line)["label"] for line in done.stdout.splitlines()[-len(NEW) :]]
    assert np.mean(np.equal(labels, [each["label"] for each in NEW], dtype=object)) > 0.95
    assert "The linear peer" in (tmp_path / "report.html").read_text()


def test_it_has_both_dials_evidence_and_promises(folder):
    model = load(folder)
    for settings in {}, {"budget": 0.05}, {"vocab_size": 10}, {"max_error": 2}, {"max_drop": 1}:
        answers = model.predict(TEXTS, **settings)
        assert np.mean([a.label == e["label"] for a, e in zip(answers, NEW, strict=True)]) > 0.95
    [answer] = model.predict([TEXTS[0]], budget=0.05, explain=True)
    assert {TEXTS[0][start:end] for start, end, _ in answer.evidence} <= SIGNAL_WORDS
    assert 0 < len(answer.evidence) <= answer.words_read <= 2
    assert not (folder / "model.tar.gz").exists()


def test_the_same_command_leaves_a_finished_run_alone_and_another_is_refused(run, folder):
    data, valid = (folder.with_name(f"{n}.jsonl") for n in (0, 1))
    before = (folder / "model" / "manifest.json").stat().st_mtime_ns
    assert "the model scores" in run("train", data, "--valid", valid, "--linear", "-o", folder)
    run("train", data, "--valid", valid, "-o", folder, status=1)
    assert "holds a run with other data or settings" in run.errors
    assert (folder / "model" / "manifest.json").stat().st_mtime_ns == before


def test_several_labels(run, tmp_path):
    run(
        "train", write_lines(tmp_path / "a.jsonl", tagged(300, 0)), "--linear", "-o", tmp_path / "o"
    )
    answers = load(tmp_path / "o").predict(["w1 soup w2 goal", "w1 w2 w3"])
    assert [set(each.labels) for each in answers] == [{"food", "sport"}, set()]


@pytest.mark.parametrize("flags", [["--linear"], []])
def test_a_regression_has_a_linear_stage_and_prints_r2_and_the_correlation(run, tmp_path, flags):
    generator = random.Random(0)
    worth = {word: generator.gauss(0, 1) for word in FILLER[:30]}

    def rows(count):
        for words in (generator.sample(list(worth), 5) for _ in range(count)):
            yield {"text": " ".join(words), "label": 100 + sum(map(worth.get, words))}

    printed = run(
        "train", write_lines(tmp_path / "a.jsonl", rows(400)), *flags, "-o", tmp_path / "o"
    )
    assert "R²" in printed
    new = list(rows(200))
    summary = json.loads(
        run("evaluate", tmp_path / "o", write_lines(tmp_path / "b.jsonl", new), "--json")
    )
    truths = np.array([each["label"] for each in new])
    values = [each.value for each in load(tmp_path / "o").predict([e["text"] for e in new])]
    figures = summary["budgets"][-1]
    assert figures["r2"] == pytest.approx(1 - figures["mse"] / truths.var())
    assert figures["correlation"] == pytest.approx(np.corrcoef(values, truths)[0, 1])
    assert figures["r2"] > 0.9


def test_the_estimator_pickles_without_an_archive():
    labels = [each["label"] for each in NEW]
    model = BudgetClassifier(budget=0.2, config="linear").fit(TEXTS[:200], labels[:200])
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.archive_, copy.score(TEXTS[200:], labels[200:])) == (None, 1)


def test_mistakes_are_named(run, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", NEW)
    for args, message in [
        ([write_lines(tmp_path / "b.jsonl", planted_pairs(20, 0))], "which takes a network"),
        ([data, "--encoder", "a/b"], "has no network, and so takes no --encoder"),
        ([data, "--overrides", '{"trainer": {}}'], 'overrides only under "model.linear_stage"'),
        ([data, "--overrides", '{"model.linear_stage.order": 9}'], "an order from 1 to 3"),
    ]:
        run("train", *args, "--linear", "-o", tmp_path / "out", status=1)
        assert message in run.errors.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_run_s_folder_and_its_archive_are_one_model_with_one_certificate(tags_archive):
    texts = [each["text"] for each in tagged(50, seed=9)]
    folder, archive = load(tags_archive.parent), load(tags_archive)
    assert "(export)" in repr(folder)
    assert folder._engine.policies == archive._engine.policies
    for one, other in zip(folder.predict(texts, 0.5), archive.predict(texts, 0.5), strict=True):
        assert one.probs == pytest.approx(other.probs, abs=1e-4)
