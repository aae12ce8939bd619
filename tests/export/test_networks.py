"""Each network as a graph, against torch. The weights are random, which is the harder case."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

import allennlp_budget
from allennlp_budget.api import Classifier
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.core.threshold import quantiles_of
from allennlp_budget.errors import InputError
from allennlp_budget.export import run as exporting
from allennlp_budget.export.run import ExportOptions
from allennlp_budget.fitting.rankings import ranking_of
from tests.commands import CONFIGS, export
from tests.corpus import FILLER, planted

TEXTS = ["", "w1", "W3, new. w9! w2 w2", *(each["text"] for each in planted(20, seed=2))]
STACKED = {"type": "lstm", "hidden_size": 5, "num_layers": 2, "bidirectional": True}


def untrained(config, outputs=None, predicts_by_tables=True, **keys):
    torch.manual_seed(0)
    vocab = Vocabulary(tokens_to_add={"tokens": FILLER, **(outputs or {"labels": list("abc")})})
    settings = Params.from_file(CONFIGS / f"{config}.jsonnet").as_dict(quiet=True)["model"]
    model = Model.from_params(Params(settings | {"initializer": None} | keys), vocab=vocab)
    model.predicts_by_tables = predicts_by_tables
    torch.nn.init.normal_(model.embedder.weight)
    generator = np.random.default_rng(0)
    scorers = {
        name: ranking_of(generator.integers(50, size=len(FILLER) + 2), 1)
        if isinstance(scorer, Ranking)
        else scorer
        for name, scorer in model.dials().scorers.items()
    }
    words = Packed.of([np.arange(2, 200)])
    quantiles = {name: quantiles_of(scorer.score(words)) for name, scorer in scorers.items()}
    dials = replace(model.data.dials, scorers=scorers, quantiles=quantiles)
    model.take_data(replace(model.data, dials=dials))
    return model.eval()


def assert_same(one, other, **settings):
    for own, wanted in zip(one.predict(TEXTS, **settings), other(**settings), strict=True):
        assert (own.spans, own.words_total) == (wanted.spans, wanted.words_total)
        assert (own.probs or own.value) == pytest.approx(wanted.probs or wanted.value, abs=1e-4)


@pytest.mark.parametrize(
    ("config", "keys"),
    [
        ("bcn_dag", {}),
        ("bcn_dag", {"outputs": {"target_labels": ["x", "y"]}, "unit": "sentence"}),
        ("lstm_dag", {"outputs": {"target_labels": ["value"]}, "cut": "threshold"}),
        ("lstm_dag", {"encoder": STACKED, "max_words": 9, "vocab_size": 150}),
        ("lstm_dag", {"encoder": {"type": "dense_lstm", "hidden_size": 4, "bidirectional": False}}),
        ("cnn_vvd", {"filter_widths": [1, 2, 5]}),
        ("cnn_dag", {}),
        ("gated_dag", {}),
        ("cnn_dag", {"predicts_by_tables": False}),
        ("lstm_dag", {"predicts_by_tables": False}),
        ("attention_lstm_vvd", {}),
    ],
)
@pytest.mark.parametrize("size", [None, 20])
def test_an_export_gives_the_archives_words_and_answers(tmp_path, config, keys, size):
    model = untrained(config, **keys)
    if not model.task.has_classes:
        count = len(model.task.names)
        task = replace(model.task, mean=[7.0] * count, scale=[3.0] * count)
        model.take_data(replace(model.data, task=task))
    export(model, tmp_path / "out", ExportOptions(vocab_size=size))

    def archive(**settings):
        return Classifier(model.engine()).predict(TEXTS, **{"vocab_size": size} | settings)

    exported = allennlp_budget.load(tmp_path / "out")
    for settings in {}, {"budget": 0.3}, {"budget": 0.3, "selector": "first"}, {"vocab_size": 7}:
        assert_same(exported, archive, **settings)
    for text, wanted in zip(TEXTS[:5], archive(), strict=False):  # Alone, it needs no padding.
        [own] = exported.predict([text])
        assert (own.probs or own.value) == pytest.approx(wanted.probs or wanted.value, abs=1e-4)
    if isinstance(model.word_network(), TableNetwork):
        assert exported.predict(TEXTS, 0.3) == archive(budget=0.3)
        assert not list((tmp_path / "out").glob("*.onnx"))
    else:
        assert (tmp_path / "out" / "unpadded.npz").stat().st_size < 5000
    rows = len(json.loads((tmp_path / "out" / "words.json").read_text()))
    assert rows == 2 + (size or keys.get("vocab_size", len(FILLER)))


@pytest.mark.parametrize("precision", ["int8", "int8-table"])
def test_int8_is_smaller_and_close(tmp_path, precision):
    encoder = {"type": "dense_lstm", "hidden_size": 32}
    model, probs, sizes = untrained("lstm_dag", predicts_by_tables=False, encoder=encoder), [], []
    for name in "float", precision:
        export(model, tmp_path / name, ExportOptions(precision=name))
        probs.append(
            [each.probs["a"] for each in allennlp_budget.load(tmp_path / name).predict(TEXTS)]
        )
        sizes.append((tmp_path / name / "network.onnx").stat().st_size)
    assert 0 < np.abs(np.subtract(*probs)).max() < 0.02
    assert sizes[1] < (0.4 if precision == "int8" else 0.8) * sizes[0]


@pytest.mark.parametrize("config", ["bcn_dag", "lstm_dag", "attention_lstm_vvd", "cnn_dag"])
def test_in_int8_a_text_gets_the_same_answer_alone_and_in_any_batch(tmp_path, config):
    model = untrained(config, predicts_by_tables=False)
    export(model, tmp_path / "out", ExportOptions(precision="int8"))
    exported = allennlp_budget.load(tmp_path / "out")

    def probs(texts):
        return np.array([list(each.probs.values()) for each in exported.predict(texts, 1)])

    of_one_length = [" ".join(FILLER[first : first + 5]) for first in range(0, 100, 5)]
    for texts in TEXTS, of_one_length:
        alone = np.concatenate([probs([text]) for text in texts])
        assert probs(texts) == pytest.approx(alone, abs=2e-6)
    tensors = onnx.load(tmp_path / "out" / "network.onnx").graph.initializer
    in_int8 = sum(len(each.raw_data) for each in tensors if each.data_type == each.INT8)
    assert in_int8 > 0.8 * sum(len(each.raw_data) for each in tensors)
    assert (tmp_path / "out" / "unpadded.npz").stat().st_size < 6000


@pytest.mark.parametrize(
    ("config", "message"), [("esim_dag", "not this BudgetedEsim"), ("skim_rnn", "not this Skim")]
)
def test_other_models_are_refused_by_name(tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        export(untrained(config), tmp_path / "out", ExportOptions())


def test_a_selector_that_needs_torch_is_refused_or_left_out(tmp_path):
    rcnn = {"type": "rcnn", "hidden_size": 2, "embedder": {"type": "embedding", "embedding_dim": 2}}
    model, said = untrained("lstm_dag", selectors={"own": rcnn}, selector="own"), []
    with pytest.raises(InputError, match=r'"own" is a RcnnSelector.*\["words"\] with --selector'):
        export(model, tmp_path / "out", ExportOptions())
    export(model, tmp_path / "out", ExportOptions(selector="words"), say=said.append)
    assert said == ['The selectors ["own"] are left out, since they need torch']


def test_random_words_cannot_be_the_default_once_rows_are_removed(tmp_path):
    with pytest.raises(InputError, match="renumbers; name another"):
        export(
            untrained("lstm_dag"), tmp_path / "out", ExportOptions(vocab_size=9, selector="random")
        )


@pytest.mark.parametrize("fault", ["logits", "words"])
def test_an_export_that_disagrees_fails_and_leaves_nothing(tmp_path, monkeypatch, fault):
    model, save = untrained("lstm_dag"), exporting.save_engine

    def save_wrongly(folder, engine, graph, about):
        if fault == "words":
            engine.dials.scorers["words"].table[2:] *= -1
        else:
            engine.parts.word_network.weights.output_bias[:] += 0.1
        save(folder, engine, graph, about)

    monkeypatch.setattr(exporting, "save_engine", save_wrongly)
    with pytest.raises(InputError, match=f"disagrees with the archive.*{fault}"):
        export(model, tmp_path / "out", ExportOptions())
    assert not list(tmp_path.iterdir())
