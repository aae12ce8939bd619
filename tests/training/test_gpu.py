"""Training and predicting with CUDA, with and without mixed precision. These need a GPU."""

import json

import pytest
import torch
from allennlp.models import load_archive

from allennlp_budget import load
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import planted, planted_pairs, tagged, write_lines
from tests.shipped_configs import SHIPPED, overrides_for
from tests.tiny_transformers import save_tiny
from tests.training.test_recover import Killed, Stop

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU")
precisions = pytest.mark.parametrize("use_amp", [False, True], ids=["float", "amp"])


def on_gpu(use_amp):
    return {"trainer.cuda_device": 0, "trainer.use_amp": use_amp}


@precisions
@pytest.mark.parametrize("config", SHIPPED, ids=lambda path: path.stem)
def test_a_config_trains_on_the_gpu_and_answers_alike_on_either_device(config, use_amp, tmp_path):
    overrides = overrides_for(config, tmp_path) | on_gpu(use_amp)
    overrides |= {"min_batches_per_epoch": 3, "trainer.num_epochs": 2}
    allennlp("train", config, "-s", tmp_path / "run", "-o", overrides)
    archive = tmp_path / "run" / "model.tar.gz"
    assert all(each.isfinite().all() for each in load_archive(archive).model.parameters())

    lines = (planted_pairs if "esim" in config.stem else planted)(8, seed=1)
    lines = [{key: line[key] for key in line if key != "label"} | {"budget": 0.5} for line in lines]
    answers, metrics = [], []
    for device in -1, 0:
        flags = "--cuda-device", device
        answers.append(predict_lines(archive, tmp_path, lines, "--batch-size", 4, *flags))
        output = tmp_path / f"metrics{device}.json"
        allennlp("evaluate", archive, overrides["train_data_path"], "--output-file", output, *flags)
        metrics.append(json.loads(output.read_text()))
    for found, wanted in zip(*answers, strict=True):
        key = "probs" if "probs" in wanted else "value"
        assert found[key] == pytest.approx(wanted[key], abs=5e-3)
        assert found["spans"] == wanted["spans"]
    assert metrics[1]["loss"] == pytest.approx(metrics[0]["loss"], rel=0.01)


@precisions
@pytest.mark.parametrize("kind", ["one label", "several labels", "encoder", "frozen encoder"])
def test_the_train_command_learns_on_the_gpu(kind, use_amp, run, tmp_path):
    make = tagged if kind == "several labels" else planted
    data, valid = (write_lines(tmp_path / f"{seed}.jsonl", make(400, seed)) for seed in (0, 1))
    flags, overrides = ["--device", "cuda"], {"trainer.use_amp": use_amp}
    if kind.endswith("encoder"):
        flags += ["--encoder", save_tiny(tmp_path / "bert")]
    if kind == "frozen encoder":
        flags += ["--frozen"]
    if kind == "encoder":
        overrides |= {f"{each}.optimizer.lr": 5e-3 for each in ("warm_start_trainer", "trainer")}
        overrides |= {"student_training.most_words": 20_000}
    folder = tmp_path / "run"
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    run("train", data, "--valid", valid, "-o", folder, "--overrides", json.dumps(overrides), *flags)
    assert torch.cuda.max_memory_allocated() > before

    records = make(100, seed=2)
    answers = load(folder).predict([record["text"] for record in records], budget=1)
    found = [sorted(each.labels) if make is tagged else each.label for each in answers]
    wanted = [sorted(each["labels"]) if make is tagged else each["label"] for each in records]
    assert sum(one == other for one, other in zip(found, wanted, strict=True)) > 85


@precisions
def test_a_killed_run_resumes_on_the_gpu(use_amp, tmp_path):
    overrides = on_gpu(use_amp) | {
        "train_data_path": write_lines(tmp_path / "train.jsonl", planted(500, seed=0)),
        "validation_data_path": write_lines(tmp_path / "valid.jsonl", planted(50, seed=1)),
        "min_batches_per_epoch": 30,
        "trainer.num_epochs": 2,
        "trainer.callbacks": [{"type": "stop"}],
        "trainer.checkpointer.save_every_num_batches": 4,
    }
    command = "train", CONFIGS / "bcn_dag.jsonnet", "-s", tmp_path / "run", "-o", overrides
    Stop.batches_left, Stop.error = 10, Killed
    with pytest.raises(Killed):
        allennlp(*command)
    allennlp(*command, "--recover")
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert metrics["best_validation_accuracy@0.2"] > 0.9
