import json
import shutil
import subprocess
import sys
import tarfile
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import pytest
import requests
import torch
from allennlp.data import Batch
from allennlp.models import load_archive
from transformers import AutoModelForSequenceClassification

from allennlp_budget import load
from allennlp_budget.commands.main import main
from allennlp_budget.components.archive import model_in
from allennlp_budget.export.int8 import Rounding, rounded
from allennlp_budget.export.run import ExportOptions
from allennlp_budget.schema.records import Record
from tests.commands import CONFIGS, allennlp, export, predict_lines
from tests.corpus import SIGNAL_WORDS, planted, planted_pairs, read_lines, write_lines
from tests.tiny_transformers import BRIEF_STUDENT, LABELS, WINDOW, original_probs, save_tiny

ODD = ["", " ", "  Superb!<br /><br />It’s  W1,w2\n", "好 [SEP] x" + "y" * 300, "w3 w77 hollow"]
QUICK = {"min_batches_per_epoch": 1} | BRIEF_STUDENT


def train(*args):
    assert main(["train", *(json.dumps(a) if isinstance(a, dict) else str(a) for a in args)]) == 0


def probs_of(predictions):
    return np.array([list(each.probs.values()) for each in predictions])


def read_words(text, prediction):
    return " ".join(text[start:end] for start, end in prediction.spans).split()


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """An encoder fine-tuned on the planted corpus. Its source and its data are then deleted."""
    work = tmp_path_factory.mktemp("tuned")
    rates = {f"{each}.optimizer.lr": 5e-3 for each in ("warm_start_trainer", "trainer")}
    rates |= {"student_training.most_words": 20_000, "student_training.min_batches_per_epoch": 1}
    data, source = write_lines(work / "a.jsonl", planted(400, 0)), save_tiny(work / "bert")
    train(data, "-o", work / "run", "--encoder", source, "--overrides", rates)
    path = shutil.move(work / "run" / "model.tar.gz", tmp_path_factory.mktemp("archive"))
    shutil.rmtree(work)
    return path


def test_an_encoder_learns_and_serves_every_budget(tuned, tmp_path):
    lines = planted(60, seed=5)
    *_, last = predict_lines(tuned, tmp_path, lines, "--predictor", "budget_sweep")
    assert min(last["accuracy"].values()) > 0.9
    data = write_lines(tmp_path / "a.jsonl", lines)
    allennlp("evaluate", tuned, data, "--output-file", tmp_path / "m.json")
    metrics = json.loads((tmp_path / "m.json").read_text())
    assert {b: metrics[f"accuracy@{b}"] for b in last["accuracy"]} == last["accuracy"]


def test_a_long_text_is_cut_to_its_best_words_and_not_to_its_first(tuned):
    model, text = load(tuned), "w1 w150 w3 " * 200 + "dreadful and tedious"
    [best], [first] = model.predict([text]), model.predict([text], selector="first")
    assert {"dreadful", "tedious"} <= set(read_words(text, best))
    assert (best.label, best.words_total) == ("neg", 603)
    assert first.spans[0][0] == 0
    assert not SIGNAL_WORDS & set(read_words(text, first))
    # "w150" is "w15" and "##0", so three words take four of the 62 pieces that are free.
    assert first.words_read == len(read_words(text, first)) == 46
    tagged, uneven = model.predict(["w1 <br /><br />" * 100, "w1 " * 99 + "x" * 90 + " y" * 90])
    assert tagged.words_read == uneven.words_read == WINDOW - 2


def test_the_archive_needs_no_source_no_cache_and_no_network(tuned, tmp_path, monkeypatch):
    for key, value in {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}.items():
        monkeypatch.setenv(key, value)
    command = [sys.executable, "-m", "allennlp_budget.commands.main", "classify", tuned]
    text = b'{"text": "w1 superb lovely"}'
    run = subprocess.run(command, input=text, capture_output=True, cwd=tmp_path, check=True)
    assert json.loads(run.stdout)["label"] == "pos"
    assert len(run.stderr.splitlines()) == 1  # How the input was read.
    with tarfile.open(tuned) as archive:
        files = archive.extractfile("vocabulary/transformer_file_tags.txt").read()
    assert b"bert" in files
    assert b"tuned" not in files  # No path of the source.


def test_vocab_size_drops_pieces_from_the_archive_and_the_export_alike(run, tuned, tmp_path):
    model, texts = load(tuned), ["w1 w19 superb w18", "w17 hollow w2", "Zebra!"]
    size = model_in(Path(tuned)).pieces.least_size + 12
    small, whole = probs_of(model.predict(texts, vocab_size=size)), probs_of(model.predict(texts))
    assert (small[:2] != whole[:2]).all()
    assert small[2] == pytest.approx(whole[2], rel=1e-4)  # Letters stay at any size.
    for name, flags in ("small", ["--vocab-size", size]), ("whole", []):
        run("export", tuned, "-o", tmp_path / name, "--precision", "float", *flags)
    for found in (
        load(tmp_path / "small").predict(texts),
        load(tmp_path / "whole").predict(texts, vocab_size=size),
    ):
        assert probs_of(found) == pytest.approx(small, rel=1e-3)

    def rows(name):
        weights = onnx.load(tmp_path / name / "transformer.onnx").graph.initializer
        return max(each.dims[0] for each in weights if each.dims[1:] == [16])

    assert rows("small") == size < rows("whole")


def test_the_export_is_int8_has_auto_and_a_report_and_needs_no_torch(run, tuned, tmp_path):
    records, folder = planted(200, seed=1), tmp_path / "export"
    valid = write_lines(tmp_path / "valid.jsonl", records)
    run("export", tuned, "-o", folder, "--valid", valid, "--max-drop", 3)
    graphs = [onnx.load(each).graph for each in folder.glob("transformer.onnx")]
    operators = [node.op_type for graph in graphs for node in graph.node]
    assert operators.count("QAttention") == 2
    assert "MatMul" not in operators
    texts = [each["text"] for each in records]
    ours, theirs = load(folder).predict(texts, 0.2), load(tuned).predict(texts, 0.2)
    assert [(each.label, each.spans) for each in ours] == [(e.label, e.spans) for e in theirs]
    assert {each.stage for each in load(folder).predict(texts, "auto")} == {"linear"}

    run("report", folder, valid, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "First words" in page
    assert "Pieces known" in page
    code = (
        "import sys, allennlp_budget; "
        f"print(allennlp_budget.load({str(folder)!r}).predict(['superb'])[0].label, *sys.modules)"
    )
    label, *modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert label == "pos"
    assert not {"torch", "transformers", "allennlp"} & set(modules)


def test_auto_asks_the_transformer_where_it_has_no_linear_stage(tuned, tmp_path):
    model, records = model_in(Path(tuned)), planted(200, seed=1)
    model.take_data(replace(model.data, policies=None))
    export(model, tmp_path / "export", ExportOptions(max_drop=3), list(map(Record.of, records)))
    answers = load(tmp_path / "export").predict([each["text"] for each in records], "auto")
    assert all(each.stage.startswith("network@") for each in answers)
    assert sum(each.words_read for each in answers) < sum(each.words_total for each in answers) / 2
    assert np.mean([a.label == r["label"] for a, r in zip(answers, records, strict=True)]) > 0.9


def test_a_transformer_explains_by_leaving_words_out(tuned):
    text = "w1 w150 w3 " * 200 + "superb w2"
    [answer] = load(tuned).predict([text], explain=True)
    assert text[slice(*answer.evidence[0][:2])] == "superb"


def test_a_light_export_is_the_student_and_needs_no_tokenizer(run, tuned, tmp_path):
    records = planted(100, seed=1)
    texts = write_lines(tmp_path / "a.jsonl", [{"text": each["text"]} for each in records])
    run("export", tuned, "-o", tmp_path / "light", "--light", "--valid", texts, "--max-drop", 5)
    assert "certified on" in run.errors
    assert "agreement" not in run.errors  # It is the student as it was certified, on labels.
    assert not (tmp_path / "light" / "tokenizer.json").exists()
    with mock.patch.dict("sys.modules", tokenizers=None):
        answers = load(tmp_path / "light").predict([each["text"] for each in records])
    assert np.mean([a.label == r["label"] for a, r in zip(answers, records, strict=True)]) > 0.95


def test_the_small_network_serves_as_a_stage(tuned, tmp_path):
    records = planted(200, seed=1)
    with mock.patch("allennlp_budget.inference.stages.linear._COST_OF_A_WORD", 1e6):
        options, valid = ExportOptions(max_drop=10), list(map(Record.of, records))
        export(model_in(Path(tuned)), tmp_path / "export", options, valid)
    answers = load(tmp_path / "export").predict([each["text"] for each in records], "auto")
    assert Counter(each.stage.partition("@")[0] for each in answers)["small"] > 150
    assert np.mean([a.label == r["label"] for a, r in zip(answers, records, strict=True)]) > 0.9


def test_the_export_takes_the_fastest_form_that_passes_and_says_so(run, tuned, tmp_path):
    def spoilt(graph, rounding, ranges):
        scale = 1 if rounding is Rounding.TABLES else 0.01
        narrow = {name: (low * scale, high * scale) for name, (low, high) in ranges.items()}
        return rounded(graph, rounding if scale == 1 else Rounding.FIXED, narrow)

    with mock.patch("allennlp_budget.export.transformer.rounded", spoilt):
        run("export", tuned, "-o", tmp_path / "forced", "--precision", "int8", status=1)
        assert "disagrees with the archive" in run.errors
        run("export", tuned, "-o", tmp_path / "export")
    assert "Precision int8-table: anything faster strays too far" in run.errors
    assert load(tmp_path / "export").predict(["w1 superb"])[0].label == "pos"


def test_the_loss_is_finite_in_mixed_precision(tuned, tmp_path):
    archive = load_archive(tuned)
    data = write_lines(tmp_path / "a.jsonl", planted(4, seed=1))
    batch = Batch(list(archive.dataset_reader.read(data)))
    batch.index_instances(archive.model.vocab)
    for is_training, dtype in (True, torch.bfloat16), (False, torch.float32):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = archive.model.train(is_training)(**batch.as_tensor_dict())
        assert outputs["logits"].dtype == dtype
        assert outputs["loss"].isfinite()


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta"])
def test_a_fine_tuned_classifier_keeps_its_probabilities(run, kind, tmp_path):
    source = save_tiny(tmp_path / kind, kind, head=True)
    records = planted(60, seed=0)
    data = write_lines(tmp_path / "a.jsonl", records)
    flags = "--classifier", source, "--labels", "pos", "neg", "--overrides", BRIEF_STUDENT
    train(data, "-o", tmp_path / "run", *flags)
    texts = [*ODD, *(each["text"][:50] for each in records[:8])]
    if kind == "roberta":
        texts.remove(ODD[3])  # There it has more pieces than the window.
    wanted = np.array(original_probs(source, texts))
    assert wanted[:, 0].std() > 0.003
    shutil.rmtree(source)
    run("export", tmp_path / "run", "-o", tmp_path / "export", "--precision", "float")
    for model in map(load, (tmp_path / e for e in ("run/model.tar.gz", "run/model", "export"))):
        assert model.labels == ["pos", "neg"]
        assert probs_of(model.predict(texts, 1.0)) == pytest.approx(wanted, abs=2e-5)
        [cut] = model.predict([records[0]["text"]], 0.1)
        assert SIGNAL_WORDS & set(read_words(records[0]["text"], cut))
        review = "w1 w2 w3. w4 superb w5. w6 w7 w8. w9 w10 w11."
        assert read_words(review, model.predict([review], 0.25)[0]) == ["w4", "superb", "w5."]
        assert model.predict(["\ud800" + "y" * 5000])[0].words_read == 1

    run("export", tmp_path / "run", "-o", tmp_path / "int8")
    model = load(tmp_path / "int8")
    together = probs_of(model.predict(texts))
    assert together == pytest.approx(wanted, abs=0.05)
    assert together == pytest.approx(probs_of(model.predict([t])[0] for t in texts), abs=1e-6)


def _failing_after_a_chunk():
    report = mock.Mock(side_effect=[None, MemoryError])
    counted = "allennlp_budget.training.model_labels.counted"
    return mock.patch(counted, return_value=nullcontext(report))


def test_unlabelled_texts_get_the_model_s_labels_and_resume(run, tmp_path):
    source = save_tiny(tmp_path / "bert", head=True)
    texts = [each["text"][:40] for each in planted(200, seed=0)]
    probs = np.array(original_probs(source, texts))
    # A random head says the same of every text, unless its bias is moved to the middle.
    network = AutoModelForSequenceClassification.from_pretrained(source)
    network.classifier.bias.data[0] -= np.median(np.log(probs[:, 0] / probs[:, 1]))
    network.save_pretrained(source)
    wanted = [LABELS[row] for row in np.argmax(original_probs(source, texts), 1)]
    (tmp_path / "a.txt").write_text("\n".join(texts))

    flags = tmp_path / "a.txt", "-o", tmp_path / "cli", "--classifier", source
    flags += "--overrides", json.dumps(BRIEF_STUDENT)
    with _failing_after_a_chunk():
        run("train", *flags, status=1)
    [first_answers] = (tmp_path / "cli" / "run" / "model_labelled").iterdir()
    assert read_lines(first_answers)
    output = run("train", *flags)
    assert "against the model's own labels" in output
    assert load(tmp_path / "cli").labels == ["POSITIVE", "NEGATIVE"]

    overrides = {"train_data_path": str(tmp_path / "a.txt"), "validation_data_path": None}
    command = "train", CONFIGS / "fine_tuned.jsonnet", "-s", tmp_path / "run"
    command += "-o", overrides | {"model.model_name": source}
    with (
        mock.patch("allennlp_budget.fitting.teaching._CHUNK", 64),
        _failing_after_a_chunk(),
        pytest.raises(MemoryError),
    ):
        allennlp(*command)
    with (tmp_path / "run" / "model_labelled" / "train.jsonl").open("a") as file:
        file.write('{"text": "half a li')
    allennlp(*command, "--recover")
    labelled = read_lines(tmp_path / "run" / "model_labelled" / "train.jsonl")
    assert [(row["text"], row["label"]) for row in labelled] == [*zip(texts, wanted, strict=True)]
    found = [row["probs"][LABELS[0]] for row in labelled]
    assert found == pytest.approx([row[0] for row in original_probs(source, texts)], abs=1e-3)


def test_a_joint_selector_leaves_a_classifier_alone_unless_it_is_fine_tuned(tmp_path):
    source, texts = save_tiny(tmp_path / "bert", head=True), ["w1 superb", "w77 hollow w2"]
    data = write_lines(tmp_path / "a.jsonl", planted(60, seed=0))
    we = {"type": "word_embedding", "embedder": {"type": "embedding", "embedding_dim": 4}}
    flags = data, "--classifier", source, "--labels", "pos", "neg", "--overrides"
    settings = QUICK | {"model.selectors.we": we}
    train(*flags, settings, "-o", tmp_path / "kept")
    train(*flags, QUICK | {"trainer.num_epochs": 1, "trainer.optimizer.lr": 0.01}, "-o", tmp_path)
    wanted = pytest.approx(np.array(original_probs(source, texts)), abs=2e-5)
    assert probs_of(load(tmp_path / "kept").predict(texts, selector="we")) == wanted
    assert probs_of(load(tmp_path).predict(texts)) != wanted


def test_each_word_s_gate_reaches_its_own_pieces(tuned):
    model, records = load_archive(tuned).model.eval(), [{"text": "w150 w2 w177"}, {"text": "w1 w3"}]
    word_ids = torch.tensor([[5, 5, 5], [5, 5, 0]])
    kept = torch.tensor([[True, False, True], [False, True, False]])
    seen = []
    embeddings = model.transformer.embeddings
    embeddings.word_embeddings.weight.data.fill_(1)
    for table in embeddings.position_embeddings, embeddings.token_type_embeddings:
        table.weight.data.zero_()
    embeddings.LayerNorm.register_forward_pre_hook(lambda _, given: seen.append(given[0][..., 0]))
    model.classify_gated(word_ids, kept, torch.tensor([2.0, 3.0, 4.0]), records)
    assert seen[0].tolist() == [[1, 2, 2, 3, 3, 1], [1, 4, 1, 1, 1, 1]]


def test_pairs_share_the_window(run, tmp_path):
    source, records = save_tiny(tmp_path / "bert", head=True), planted_pairs(40, seed=0)
    data = write_lines(tmp_path / "a.jsonl", records)
    run("train", data, "-o", tmp_path, "--classifier", source, "--labels", "pos", "neg")
    flags = "--precision", "float", "--valid", tmp_path / "valid.jsonl", "--max-drop", 50
    run("export", tmp_path, "-o", tmp_path / "export", *flags)
    pairs = [("w1 w2", "superb w3"), ("W9!", "w100")]
    wanted = np.array(original_probs(source, *zip(*pairs, strict=True)))
    for model in load(tmp_path), load(tmp_path / "export"):
        assert probs_of(model.predict(pairs)) == pytest.approx(wanted, abs=2e-5)
        [long] = model.predict([("w1 w2 w3", "w4 " * 300 + "superb")])
        assert long.premise_spans == [[0, 8]]
        assert long.hypothesis_spans[-1][1] == 906
        assert long.words_read == WINDOW - 3
    [answer] = model.predict([("w1 w2 w3", "w4 superb")], "auto")
    assert answer.stage.startswith("network@")
    assert answer.hypothesis_spans


def answering(status):
    def send(_, request, **__):
        response = requests.Response()
        response.status_code, response.request, response.url = status, request, request.url
        response._content, response._content_consumed = b"", True
        response.headers["X-Error-Code"] = "RepoNotFound"
        return response

    return send


def unreachable(*_, **__):
    raise requests.ConnectionError("no route")


@pytest.mark.parametrize(
    ("flags", "send", "message"),
    [
        (["--encoder", "no/such-model"], answering(404), "the hub answers 404"),
        (["--classifier", "no/such-model"], unreachable, "the hub cannot be reached"),
        (["--encoder", "./gone/bert"], None, "neither a model's folder nor a name on the hub"),
        (["--encoder", "."], None, "it has no config.json"),
        (["--encoder", "no_weights"], None, "no file named"),
        (["--classifier", "encoder"], None, "is not a fine-tuned sequence classifier"),
        (["--classifier", "head"], None, 'has the labels ["neg", "pos"], but'),
        (["--classifier", "head", "--labels", "pos"], None, "labels must be 2 different names"),
        (["--classifier", "many", "--task=classification"], None, 'for the task "multilabel"'),
        (["--encoder", "decoder"], None, "name an encoder such as BERT"),
        (["--encoder", "images"], None, 'no text classifier for its model_type, "detr"'),
        (["--labels", "a", "b"], None, "--labels renames the labels of a --classifier"),
        (["--encoder", "encoder", "--config", "bcn_dag"], None, '"budget_transformer"'),
        (["--encoder", "encoder", "--overrides", '{"model.max_pieces": 65}'], None, "8 to 64"),
        (["--encoder", "encoder", "--overrides", '{"trainer.use_amp": true}'], None, "needs a GPU"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, monkeypatch, flags, send, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send or unreachable)
    monkeypatch.setattr(time, "sleep", lambda _: None)  # The hub's client tries several times.
    kinds = {
        "encoder": {},
        "no_weights": {},
        "decoder": {"is_decoder": True},
        "head": {"head": True},
        "many": {"head": True, "problem_type": "multi_label_classification"},
    }
    if flags[1] in kinds:
        save_tiny(tmp_path / flags[1], **kinds[flags[1]])
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "config.json").write_text('{"model_type": "detr", "backbone": "a/b"}')
    for weights in tmp_path.glob("no_weights/*model*"):
        weights.unlink()
    run("train", write_lines(tmp_path / "a.jsonl", planted(20, 0)), "-o", "run", *flags, status=1)
    assert message in run.errors.splitlines()[-1]
    assert "Traceback" not in run.errors
