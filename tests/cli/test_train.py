import csv
import json

import pytest
from allennlp.training import TrainerCallback

import allennlp_budget
from allennlp_budget.fitting.shipped import configs_folder
from tests.corpus import planted, planted_pairs, write_lines

QUICK = {"min_batches_per_epoch": 1, "warm_start_trainer.num_epochs": 1}


def spreadsheet(path, records):
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(records)
    return path


@pytest.fixture
def data(tmp_path):
    return spreadsheet(tmp_path / "data.csv", sorted(planted(200, 0), key=lambda r: r["label"]))


def test_inspect(run, data):
    summary = json.loads(run("inspect", data, "--json"))
    assert (summary["rows"], set(summary["labels"])) == (200, {"pos", "neg"})
    assert 'separated by semicolons; text from "text"; label from "label"' in run("inspect", data)


def test_a_few_hundred_rows_give_a_good_model_and_a_baseline(run, data, tmp_path):
    output = run("train", data, "-o", tmp_path / "out")
    assert "In cross-validation on the 200 training texts" in output
    assert "linear stage scores 100.0%" in output
    assert "TF-IDF of words and characters (an SVM) scores 100.0%" in output
    assert "Next, try --encoder" in output
    assert "training on 200 texts, with cross-validation" in run.errors
    assert "100%" in run.errors
    assert "? left" not in run.errors
    assert "allennlp.training" not in run.errors
    assert "allennlp.training" in (tmp_path / "out" / "train.log").read_text()
    records = planted(100, seed=1)
    predictions = allennlp_budget.load(tmp_path / "out").predict([r["text"] for r in records], 0.2)
    assert sum(p.label == r["label"] for p, r in zip(predictions, records, strict=True)) > 95

    unseen = write_lines(tmp_path / "unseen.jsonl", records)
    for name, valid in ("a", tmp_path / "out" / "valid.jsonl"), ("b", unseen):
        flags = "--valid", valid, "--precision", "float", "--max-drop", 5
        run("export", tmp_path / "out", "-o", tmp_path / name, *flags)
        assert ("--valid is left out, since training saw" in run.errors) == (name == "a")
        assert ("Too few new validation texts remain to certify" in run.errors) == (name == "a")
        # Training never saw these spellings.
        answers = allennlp_budget.load(tmp_path / name).predict(["splendidd", "dreadfull"], "auto")
        assert [each.label for each in answers] == ["pos", "neg"]

    run("report", tmp_path / "a", tmp_path / "out" / "valid.jsonl", "-o", tmp_path / "a.html")
    assert "cross-validated accuracy is then" in (tmp_path / "a.html").read_text()

    before = (tmp_path / "out" / "model.tar.gz").read_bytes()
    run("train", data, "-o", tmp_path / "out", "--seed", 1, status=1)
    assert "holds a run with other data or settings" in run.errors
    assert (tmp_path / "out" / "model.tar.gz").read_bytes() == before


@TrainerCallback.register("ctrl_c")
class CtrlC(TrainerCallback):
    epochs_left = 0

    def on_epoch(self, *args, **kwargs):
        CtrlC.epochs_left -= 1
        if CtrlC.epochs_left == 0:
            raise KeyboardInterrupt


def test_ctrl_c_and_a_rerun_resume_even_in_a_moved_folder(run, data, tmp_path):
    overrides = QUICK | {"trainer.num_epochs": 3, "trainer.callbacks": [{"type": "ctrl_c"}]}
    flags = "--overrides", json.dumps(overrides)
    CtrlC.epochs_left = 2
    run("train", data, "-o", tmp_path / "a", *flags, status=130)
    assert not (tmp_path / "a" / "model.tar.gz").exists()
    (tmp_path / "a").rename(tmp_path / "b")
    CtrlC.epochs_left = 10
    run("train", data, "-o", tmp_path / "b", *flags)
    assert CtrlC.epochs_left == 8
    assert (tmp_path / "b" / "model.tar.gz").exists()


def test_decimal_commas_train_a_regression_with_any_config(run, tmp_path):
    records = [r | {"label": f"{r['id']},5"} for r in planted(40, 0)]
    data, out = spreadsheet(tmp_path / "a.csv", records), tmp_path / "out"
    assert "MSE" in run(
        "train", data, "-o", out, "--config", "bcn_pag", "--overrides", json.dumps(QUICK)
    )
    assert 5 < allennlp_budget.load(out).predict(["w1"])[0].value < 35
    run("report", out, out / "valid.jsonl", "-o", tmp_path / "report.html")
    assert "MSE against words read" in (tmp_path / "report.html").read_text()


def test_next_week_s_file_may_add_a_class_and_respell_the_old_ones(run, data, tmp_path):
    later = [r | {"label": r["label"].upper()} for r in planted(9, 1)]
    later += [{"text": f"refund please w{n}", "label": "refund"} for n in range(9)]
    files = data, write_lines(tmp_path / "later.jsonl", later)
    valid = write_lines(tmp_path / "valid.jsonl", planted(30, 2))
    output = run("train", *files, "-o", tmp_path / "out", "--valid", valid)
    assert "training on 218 texts, and validating on 30" in run.errors
    assert "On 30 validation texts" in output
    model = allennlp_budget.load(tmp_path / "out")
    assert sorted(model.labels) == ["neg", "pos", "refund"]
    assert model.predict(["a refund"])[0].label == "refund"


def test_pairs(run, tmp_path):
    data, out = spreadsheet(tmp_path / "a.csv", planted_pairs(30, 0)), tmp_path / "out"
    valid = spreadsheet(tmp_path / "b.csv", planted_pairs(30, 1))
    run("train", data, "-o", out, "--valid", valid, "--overrides", json.dumps(QUICK))
    [prediction] = allennlp_budget.load(out).predict([("w1", "w2 w3")])
    assert (prediction.premise_spans, prediction.hypothesis_spans) == ([[0, 2]], [[0, 5]])


def test_mistakes_end_in_one_line_and_leave_the_folder_free(run, data, tmp_path):
    one_class = spreadsheet(tmp_path / "one.csv", [r | {"label": "a"} for r in planted(9, 0)])
    pairs = spreadsheet(tmp_path / "pairs.csv", planted_pairs(9, 0))
    for args, message in [
        ([one_class], 'every text has the label "a"'),
        ([tmp_path / "absent.csv"], "absent.csv: No such file"),
        ([data, "--config", "bnc"], '--config "bnc" is no file, and none of: '),
        ([data, "--device", "gpu"], 'must be cpu, cuda or cuda:N, not "gpu"'),
        ([data, "--device", "cuda:99"], "the device is cuda:99, but torch finds "),
        ([data, "--overrides", "{"], "--overrides must be a JSON object"),
        ([data, "--overrides", '{"modle.budget": 1}'], 'names no section "modle"'),
        ([data, "--overrides", '{"model.colour": 1}'], "training failed: "),
        ([data, "--overrides", '{"trainer.num_epoch": 1}'], 'unknown keys: ["num_epoch"]'),
        ([data, "--overrides", '{"selector_trainer.lr": 1}'], '"selector_trainer" has unknown'),
        ([data, "--frozen"], "--frozen is for an --encoder"),
        ([pairs, "--encoder", "a", "--unlabelled", pairs], "needs classes of single texts"),
        ([data, pairs], "pairs.csv: it has pairs, but the data before it has single texts"),
        ([data, "--vectors", tmp_path / "absent.txt"], "could not read the vectors"),
    ]:
        assert not run("train", *args, "-o", tmp_path / "out", status=1)
        assert message in run.errors.splitlines()[-1]
        assert "Traceback" not in run.errors


def test_configs_are_copied_and_changed_ones_kept(run, tmp_path):
    run("configs", tmp_path / "mine")
    assert len(list((tmp_path / "mine").iterdir())) == len(list(configs_folder().glob("*sonnet")))
    (tmp_path / "mine" / "dag.libsonnet").write_text("{}")
    run("configs", tmp_path / "mine", status=1)
    assert (tmp_path / "mine" / "dag.libsonnet").read_text() == "{}"
