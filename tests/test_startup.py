import subprocess
import sys

import pytest
import torch
from allennlp.training.optimizers import HuggingfaceAdamWOptimizer

from tests.commands import allennlp_process
from tests.corpus import write_lines
from tests.tiny_transformers import save_tiny


def test_a_stock_transformer_config_trains_under_the_stock_command(tmp_path):
    named = {"type": "pretrained_transformer", "model_name": save_tiny(tmp_path / "bert")}
    config = {
        "dataset_reader": {
            "type": "text_classification_json",
            "tokenizer": named,
            "token_indexers": {"tokens": named},
        },
        "train_data_path": write_lines(tmp_path / "a.jsonl", [{"text": "w1", "label": "a"}] * 4),
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"tokens": named}},
            "seq2vec_encoder": {"type": "cls_pooler", "embedding_dim": 16},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"num_epochs": 1, "optimizer": {"type": "huggingface_adamw"}},
    }
    path = write_lines(tmp_path / "config.json", [config])
    run = allennlp_process("train", path, "-s", "run", cwd=tmp_path)
    assert run.returncode == 0, run.stderr[-2000:]
    assert (tmp_path / "run" / "model.tar.gz").stat().st_size


def test_starting_python_imports_nothing_more(tmp_path):
    code = "import sys; print(*sys.modules)"
    found = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split()
    ours = [each for each in found if each.startswith(("allennlp", "torch", "transformers"))]
    assert ours == ["allennlp_budget_startup"]


def test_huggingface_adamw_steps_as_torch_s_does():
    ours, theirs = (torch.nn.Parameter(torch.tensor([1.0, -2.0, 3.0])) for _ in range(2))
    rules = {"lr": 0.1, "eps": 1e-12, "weight_decay": 0.0}
    optimizers = [
        HuggingfaceAdamWOptimizer([("own", ours)], **rules),
        torch.optim.AdamW([theirs], **rules),
    ]
    for _ in range(5):
        for weights, optimizer in zip((ours, theirs), optimizers, strict=True):
            weights.grad = weights.detach() ** 3
            optimizer.step()
    assert ours.tolist() == pytest.approx(theirs.tolist(), abs=1e-5)
