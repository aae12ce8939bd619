import itertools
import json
import random
import shutil
import subprocess
import sys
import time
from statistics import fmean

import pytest

import allennlp_budget
from allennlp_budget.errors import InputError
from allennlp_budget.inference.cascade import Step
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.schema.formats import FORMAT_VERSION
from tests.corpus import planted, write_lines
from tests.policies import policies_with

FILES = (
    "manifest.json",
    "network.onnx",
    "unpadded.npz",
    "words.json",
    "rankings.npz",
    "linear.npz",
    "frontier.json.gz",
    "seen.npz",
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("data") / "valid.jsonl", planted(300, seed=5))


def test_classify_takes_the_folder_as_it_takes_the_archive(run, archive_path, export_path, data):
    flags = "--budget", 0.2, "--vocab-size", 100, "--spans"
    wanted, found = (
        map(json.loads, run("classify", model, data, *flags).splitlines())
        for model in (archive_path, export_path)
    )
    for one, other in zip(wanted, found, strict=True):
        assert one.pop("probs") == pytest.approx(other.pop("probs"), abs=1e-4)
        assert one == other


def test_auto_leaves_an_easy_task_to_the_linear_stage(run, export_path, data):
    first = json.loads(
        run("classify", export_path, data, "--budget", "auto", "--spans").split("\n")[0]
    )
    assert (first["stage"], first["words_read"], first["spans"]) == ("linear", 0, [])
    auto = json.loads(run("evaluate", export_path, data, "--json"))["budgets"][-1]
    assert (auto["budget"], auto["accuracy"]) == ("auto", 1)
    assert {name: share for name, share in auto["stages"].items() if share} == {"linear": 1}
    assert auto["words_read"] == pytest.approx(
        fmean(len(each["text"].split()) for each in planted(300, seed=5))
    )
    assert "linear answers 100.0%" in run("evaluate", export_path, data, "--budgets")


def test_unsure_texts_go_on_and_say_what_was_read(export_path, tmp_path):
    engine = load_engine(export_path)
    small, whole = (NetworkStage(engine.parts.word_network, budget) for budget in (0.2, 1.0))
    linear = engine.frontier.stages["linear"]
    engine.policies = policies_with(
        Step(linear, [1], 0.8), Step(small, [1, 0.1], 0.8), Step(whole, [1, 0, 1])
    )
    save_engine(
        tmp_path / "staged",
        engine,
        {"network.onnx": (export_path / "network.onnx").read_bytes()},
        {},
    )
    model, generator = allennlp_budget.load(tmp_path / "staged"), random.Random(0)
    words = ["superb", "hollow", *["w1", "w2", "w50", "w51", "w52"] * 3]
    texts = ["", *(" ".join(generator.choices(words, k=10)) for _ in range(300))]
    answers = model.predict(texts, "auto")
    assert {each.stage for each in answers} == {"linear", "network@0.2", "network@1"}
    for text, answer in list(zip(texts, answers, strict=True))[:60]:
        [alone] = model.predict([text], "auto")
        assert (alone.stage, alone.probs) == (answer.stage, pytest.approx(answer.probs, abs=1e-5))
        if answer.stage != "linear":
            [fixed] = model.predict([text], float(answer.stage.partition("@")[2]))
            assert (answer.spans, answer.words_read) == (fixed.spans, fixed.words_read)


def test_csv_has_the_stage_whichever_line_asks_for_auto(run, export_path, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": "w1", "budget": b} for b in (1, "auto")])
    lines = run("classify", export_path, path, "--format", "csv").splitlines()
    [auto] = allennlp_budget.load(export_path).predict(["w1"], "auto")
    assert [line.rpartition(",")[2] for line in lines] == ["stage", "", auto.stage]


def test_threads_change_neither_order_nor_answers(export_path):
    texts = [each["text"] for each in planted(5000, seed=6)]
    one, three = (allennlp_budget.load(export_path, n).predict(texts, 0.1) for n in (1, 3))
    assert one == three


def test_a_small_validation_set_is_called_so(run, archive_path, tmp_path):
    few = write_lines(tmp_path / "few.jsonl", planted(20, seed=5))
    run("export", archive_path, "-o", tmp_path / "out", "--valid", few, "--max-drop", 0.5)
    assert "a max drop of 0.5, give at least 897 rows as --valid" in run.errors


def test_the_same_command_gives_the_same_files_whatever_the_clock_says(
    run, archive_path, data, tmp_path, monkeypatch
):
    made = []
    for name, clock in ("slowing", lambda n: 1.01**n), ("hurrying", lambda n: 1 - 1 / (n + 1)):
        monkeypatch.setattr(time, "perf_counter", map(clock, itertools.count()).__next__)
        run("export", archive_path, "-o", tmp_path / name, "--valid", data, "--max-drop", 2)
        assert "Precision int8: costs 0.00 points; taken" in run.errors
        made.append({each.name: each.read_bytes() for each in (tmp_path / name).iterdir()})
    assert made[0] == made[1]


def test_it_runs_with_none_of_the_training_stack(export_path, archive_path, data, tmp_path):
    """Only what a plain `pip install` brings may be imported."""
    code = f"""
import sys
for name in "torch allennlp allennlp_models onnx nltk _jsonnet".split():
    sys.modules[name] = None
from allennlp_budget.commands.main import main
assert main(["classify", {str(export_path)!r}, {data!r}, "--budget", "auto"]) == 0
assert main(["report", {str(export_path)!r}, {data!r}, "-o", {str(tmp_path / "r.html")!r}]) == 0
assert main(["classify", {str(archive_path)!r}, {data!r}]) == 1
assert main(["train", {data!r}, "-o", {str(tmp_path / "run")!r}, "--config", "tiny"]) == 1
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("pip install '.[train]'") == 2


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "truncated", "altered"])
def test_a_damaged_export_is_refused_by_name(export_path, tmp_path, name, damage):
    path = shutil.copytree(export_path, tmp_path / "copy") / name
    content = path.read_bytes()
    if damage == "missing":
        path.unlink()
    elif damage == "truncated":
        path.write_bytes(content[: len(content) // 2])
    else:
        is_manifest = name == "manifest.json"
        path.write_bytes(content.replace(b"2000", b"2001") if is_manifest else content[::-1])
    with pytest.raises(InputError, match=f"{name}: .*{damage}"):
        allennlp_budget.load(path.parent)


def test_a_newer_format_is_refused_but_other_line_ends_are_not(export_path, tmp_path):
    path = shutil.copytree(export_path, tmp_path / "copy") / "manifest.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert sorted(allennlp_budget.load(path.parent).labels) == ["neg", "pos"]
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"format_version": FORMAT_VERSION + 1})
    )
    with pytest.raises(InputError, match=rf"format version {FORMAT_VERSION + 1}.*upgrade"):
        allennlp_budget.load(path.parent)


def test_mistakes_are_named(run, archive_path, export_path, data, tmp_path):
    other = write_lines(tmp_path / "other.jsonl", [{"text": "w1", "label": "x"}])
    export = "export", archive_path, "-o", tmp_path / "out"
    for args, message in [
        (["export", archive_path, "-o", export_path], "exists; name a new folder"),
        (["export", export_path, "-o", tmp_path / "out"], "is an export already"),
        ([*export, "--valid", data, "--max-drop", "nan"], "from 0 to 100"),
        ([*export, "--valid", other], 'none of its labels ["x"]'),
        (["classify", export_path, data, "--budget", "half"], '"half"'),
    ]:
        run(*args, status=1)
        assert message in run.errors.splitlines()[-1]
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="at most 10,000 words"):
        allennlp_budget.load(export_path).predict(["w1 " * 10_001], max_words=20_000)


def test_an_exported_bcn_refuses_more_words_than_it_can_attend_to(export_path):
    with pytest.raises(InputError, match="at most 10,000 words of a text, not 10,001"):
        allennlp_budget.load(export_path).predict(["." * 10_001], max_words=10**30)
