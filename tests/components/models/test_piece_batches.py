"""Every kind of classifier must answer for a text in a batch as it does for it alone."""

from unittest import mock

import numpy as np
import pytest
import transformers

from allennlp_budget import load
from tests.corpus import planted, write_lines
from tests.tiny_transformers import original_probs, save_tiny

TEXTS = ["w1", "superb w2 w3 , w150 and a few more words", "w3 hollow", "w2 w1", "w1 w2"]
KINDS = {
    "a pad token in the config alone": ("gpt2", {"pad_token_id": 4}),
    "padding on the left": ("gpt2", {"pad_token_id": 1, "padding_side": "left"}),
    "no pad token": ("gpt2", {}),
    "convolutions": ("convbert", {"embedding_size": 16}),
    "no mask": ("fnet", {}),
    "modern": ("modernbert", {"pad_token_id": 0, "local_attention": 4}),
}
BARE = '{"model.linear_stage": null}'


def kept(run, folder, kind, settings, status=0):
    source = save_tiny(folder / "source", kind, head=True, **settings)
    data = write_lines(folder / "a.jsonl", planted(20, seed=0))
    flags = "--classifier", source, "--labels", "pos", "neg", "--overrides", BARE
    run("train", data, "-o", folder / "run", *flags, status=status)
    return source


@pytest.mark.parametrize("case", KINDS)
def test_a_batch_gives_the_original_probabilities(run, case, tmp_path):
    kind = KINDS[case][0]
    if kind not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this transformers has no {kind}")
    wanted = np.array(original_probs(kept(run, tmp_path, *KINDS[case]), TEXTS))
    assert wanted[:, 0].std() > 0.003
    run("export", tmp_path / "run", "-o", tmp_path / "export", status=int(kind == "fnet"))
    if kind == "fnet":  # Its Fourier transform has no ONNX operator.
        assert "torch cannot export this FNetForSequenceClassification" in run.errors
    else:
        run("export", tmp_path / "run", "-o", tmp_path / "float", "--precision", "float")
    empties = []
    for name in ["run"] if kind == "fnet" else ["run", "float"]:
        model = load(tmp_path / name)
        *found, empty = (list(each.probs.values()) for each in model.predict([*TEXTS, ""]))
        assert np.array(found) == pytest.approx(wanted, abs=1e-4)
        empties += [empty, list(model.predict([""])[0].probs.values())]
    assert np.ptp(empties, axis=0).max() < 1e-4


def test_a_model_that_no_padding_suits_is_refused_by_name(run, tmp_path):
    def across_the_batch(_, states):
        return states[:, 0] - states[:, 0].mean(0)

    pooler = transformers.models.bert.modeling_bert.BertPooler
    with mock.patch.object(pooler, "forward", across_the_batch):
        kept(run, tmp_path, "bert", {}, status=1)
    said = "this BertForSequenceClassification answers otherwise for a text in a batch"
    assert said in run.errors.splitlines()[-1]
