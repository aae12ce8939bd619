"""No weight of a Hugging Face model that we use may be drawn at random."""

import json

import pytest
import torch
import transformers

from allennlp_budget.components.models.pretrained import encoder_at, pretrained_source
from tests.corpus import planted, write_lines
from tests.tiny_transformers import save_tiny

VECTORS = json.dumps({"vectors": {"type": "encoder", "model_name": "bert"}})


def resave(folder, auto_class, changed):
    model = auto_class.from_pretrained(folder)
    model.save_pretrained(folder, state_dict=changed(model.state_dict()))


def with_other_names(folder):
    def renamed(weights):
        return {name.replace("intermediate", "mlp"): each for name, each in weights.items()}

    resave(folder, transformers.AutoModelForSequenceClassification, renamed)


def with_other_shapes(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"intermediate_size": 24}))


@pytest.mark.parametrize(
    "flags",
    [
        ["--encoder", "bert"],
        ["--encoder", "bert", "--frozen", "--overrides", '{"vectors": null}'],
        ["--overrides", VECTORS],
        ["--classifier", "bert", "--labels", "pos", "neg"],
    ],
    ids=["tuned", "frozen", "vectors", "kept"],
)
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (with_other_names, "4 of that model's weights are missing or have other names"),
        (with_other_shapes, "6 of that model's weights have other shapes"),
    ],
)
def test_weights_that_do_not_fit_the_config_are_refused(
    run, tmp_path, monkeypatch, flags, spoil, fault
):
    monkeypatch.chdir(tmp_path)
    save_tiny(tmp_path / "bert", head=True)
    spoil(tmp_path / "bert")
    run("train", write_lines(tmp_path / "a.jsonl", planted(20, 0)), "-o", "run", *flags, status=1)
    assert f'its config says "bert", but {fault}' in run.errors.splitlines()[-1]
    assert "Traceback" not in run.errors


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_an_encoder_needs_no_pooler_and_may_have_another_head(tmp_path, kind):
    folder = save_tiny(tmp_path / kind, kind)
    masked = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    masked.save_pretrained(folder)
    with pretrained_source(None, folder, from_archive=False) as source:
        loaded = encoder_at(source).state_dict()
    for name, weight in masked.base_model.state_dict().items():
        assert torch.equal(loaded[name], weight)
