"""The paper's variants of training, through `allennlp train`."""

import json
import zipfile

import numpy as np
import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import evaluate_snippet
from allennlp.models import load_archive
from allennlp.training import TrainerCallback

from allennlp_budget.components.models.imitation import Imitation
from allennlp_budget.components.modules.losses import objective_of
from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.core.packed import Packed
from allennlp_budget.errors import InputError
from allennlp_budget.schema.tasks.classification import Classification
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, write_lines


@TrainerCallback.register("watch")
class Watch(TrainerCallback):
    def on_start(self, trainer, **kwargs):
        Watch.first_vectors = trainer.model.embedder.weight.detach().clone()
        instances = list(trainer.data_loader.iter_instances())
        Watch.texts = [" ".join(each["tokens"].human_readable_repr()) for each in instances]
        Watch.teachers = [each["teacher"].tensor for each in instances if "teacher" in each]


@pytest.fixture
def train(tmp_path, tiny_data):
    def run(mixin="{}", config="lstm_dag", **overrides):
        path = tmp_path / "config.jsonnet"
        path.write_text(
            f"local recipes = import '{CONFIGS}/recipes.libsonnet';"
            f"(import '{CONFIGS / config}.jsonnet') + {mixin}"
        )
        usual = {"trainer.callbacks": [{"type": "watch"}], "trainer.num_epochs": 1}
        allennlp("train", path, "-fs", tmp_path / "run", "-o", tiny_data | usual | overrides)
        return load_archive(tmp_path / "run" / "model.tar.gz").model

    return run


def test_algorithm_1_gives_a_fresh_classifier_each_selectors_own_fragments(train):
    train("recipes.without_aggregation")
    fresh = Watch.first_vectors
    model = train("recipes.algorithm_1")
    assert torch.equal(Watch.first_vectors, fresh)
    words = sum(len(record["text"].split()) for record in planted(96, seed=0))
    assert len(Watch.texts) == 6 * 96
    assert len(" ".join(Watch.texts).split()) / words == pytest.approx(4.5, abs=0.15)
    tables = [model.dials().scorers[name].table[2:] for name in ("we_50", "we_90")]
    assert [1 / (1 + np.exp(-t.mean())) for t in tables] == pytest.approx([0.5, 0.9], abs=0.05)


def test_sentence_aggregation_trains_on_whole_sentences(train, tmp_path):
    records = [{"text": f"so what\nit is {word}", "label": word} for word in ("good", "bad")]
    path = write_lines(tmp_path / "two.jsonl", records * 3)
    reader = {"type": "all_fragments", "budgets": [0.1]}
    keys = {"train_data_path": path, "validation_data_path": None, "dataset_reader": reader}
    train(
        "recipes.units('sentence', 'any_word')",
        **keys,
        **{"model.selectors.words": {"type": "linear", "folds": 1}},
    )
    assert set(Watch.texts) == {
        "so what it is good",
        "so what it is bad",
        "it is good",
        "it is bad",
    }


def test_the_rcnn_selector_learns_and_scores_by_context(train, tmp_path):
    path = write_lines(tmp_path / "more.jsonl", planted(300, seed=0))
    model = train(
        "recipes.rcnn_selector", train_data_path=path, **{"selector_trainer.num_epochs": 8}
    )
    texts = [model.lexicon.look_up(text.split()) for text in ("w1 w2 superb w3 w4", "w7 w2", "")]
    together = model.dials().scorers["rcnn"].score(Packed.of(texts))
    assert together[1] != together[6]
    apart = [model.dials().scorers["rcnn"].score(Packed.of([text])) for text in texts]
    np.testing.assert_allclose(np.concatenate(apart), together, atol=1e-5)

    def found(selector):
        lines = [record | {"selector": selector} for record in planted(100, seed=2)]
        outputs = BudgetPredictor(model, None, budget=0.2).predict_batch_json(lines)
        spans = [
            (line["text"], s) for line, o in zip(lines, outputs, strict=True) for s in o["spans"]
        ]
        return sum(not word.startswith("w") for t, (a, b) in spans for word in t[a:b].split())

    assert found("rcnn") > 2 * found("random")
    assert found("words") == 200  # The archive still has a ranking of single words.


def test_stop_words_come_from_a_file_that_the_archive_then_does_without(train, tmp_path):
    (tmp_path / "stop.txt").write_text("\ufeffW0\r\n\r\nw1\r\n", encoding="utf-8")
    keys = {"model.selectors.stop_words.words": str(tmp_path / "stop.txt"), "model.cut": "positive"}
    train("recipes.without_aggregation + recipes.baseline_selectors", **keys)
    (tmp_path / "stop.txt").unlink()
    model = load_archive(tmp_path / "run" / "model.tar.gz").model
    line = {"text": "w0 new w1 w2", "selector": "stop_words"}
    assert BudgetPredictor(model, None).predict_json(line)["spans"] == [[3, 6], [10, 12]]


def test_only_the_lstm_model_takes_a_fast_reader(train):
    with pytest.raises(ConfigurationError, match='only "budget_lstm" can train SkimRnnEncoder'):
        train(
            config="bcn_dag",
            **{"model.encoder": {"type": "skim_rnn", "hidden_size": 4, "skim_size": 1}},
        )


@pytest.mark.parametrize("form", ["plain", "word2vec", "zip"])
def test_vectors_fill_the_first_columns_at_a_fixed_scale(train, tmp_path, form):
    text = "Superb 3 -3\nsuperb 9 9\n. . . 1 2\nunused x\nhollow -3 3 \n"
    path = source = tmp_path / "glove.txt"
    path.write_text("5 2\n" + text if form == "word2vec" else text)
    if form == "zip":
        with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
            archive.write(path, "in.txt")
        source = f"({tmp_path}/glove.zip)#in.txt"
    model = train("recipes.without_aggregation", vectors=str(source))
    vectors = Watch.first_vectors[model.lexicon.look_up(["superb", "hollow", "w0"])]
    assert (vectors[:2, :2] / vectors[0, 0]).tolist() == [[1, -1], [-1, 1]]
    assert vectors[0, 0] > 3 * max(vectors[:, 2:].abs().max(), vectors[2].abs().max())


def test_wider_vectors_keep_their_angles(train, tmp_path):
    (tmp_path / "glove.txt").write_text("superb 1 2 2\nlovely 1 2 2\nhollow 2 1 -2\n")
    keys = {"vectors": str(tmp_path / "glove.txt"), "model.embedder.embedding_dim": 2}
    model = train("recipes.without_aggregation", **keys)
    vectors = Watch.first_vectors[model.lexicon.look_up(["superb", "lovely", "hollow"])]
    assert torch.cosine_similarity(vectors[:1], vectors[1:]).tolist() == pytest.approx(
        [1, 0], abs=1e-5
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("w0 1 2\nw1 1\n", 'line 2: expected a word and 2 numbers, not "w1 1"'),
        ("w0 1 nan\n", "line 1: expected a word and 2 numbers"),
        ("other 1 2\n", "a vector for none of the training texts' words"),
        ("", "could not read the vectors in .*: it is empty"),
        (None, "could not read the vectors in .*not found"),
    ],
)
def test_bad_vectors_are_named(train, tmp_path, content, message):
    if content is not None:
        (tmp_path / "glove.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        train(vectors=str(tmp_path / "glove.txt"))


def test_fragments_learn_what_the_warm_classifier_says_of_their_whole_text(train, tmp_path):
    train("recipes.without_we", **{"model.linear_teacher": 0})
    weights = tmp_path / "run" / "warm_start" / "finished.th"
    warm = load_archive(tmp_path / "run", weights_file=weights).model.eval()
    texts = [warm.lexicon.look_up(record["text"].split()) for record in planted(96, seed=0)]
    assert torch.equal(Watch.first_vectors, warm.embedder.weight)
    wanted = torch.cat(warm.represent_fragments(texts), dim=1)
    torch.testing.assert_close(torch.stack(Watch.teachers), wanted)


def test_the_linear_teacher_has_not_seen_the_text(train, tmp_path):
    """Half of the texts have only a word of their own, which gives the label away if it is seen."""
    lone = [{"text": f"only{n} only{n}", "label": ("pos", "neg")[n % 2]} for n in range(96)]
    path = write_lines(tmp_path / "lone.jsonl", planted(96, seed=0) + lone)
    train("recipes.without_we", train_data_path=path)
    sureness = torch.stack(Watch.teachers)[:, :2].softmax(1).amax(1)
    assert sureness[:96].median() > 0.9
    assert sureness[96:].median() < 0.75


def test_the_loss_of_imitation():
    task = Classification(["a", "b"])
    logits, own = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([[1.0, 0.0]])
    teacher = torch.tensor([[np.log(0.2), np.log(0.8), 3, 4]], dtype=torch.float32)
    loss = Imitation(0.5, 2).loss(
        task, objective_of(task).loss(logits, torch.tensor([0])), logits, own, teacher
    )
    # Half of the label's (1, 0) and half of the teacher's (0.2, 0.8); the cosine is 3/5.
    assert loss.item() == pytest.approx(-0.6 * np.log(0.9) - 0.4 * np.log(0.1) + 2 * 0.4)


def test_a_baseline_trains_as_the_warm_start_would():
    def settings(mixins):
        snippet = (
            f"local recipes = import 'recipes.libsonnet'; (import 'lstm_dag.jsonnet') + {mixins}"
        )
        return json.loads(evaluate_snippet(str(CONFIGS / "x.jsonnet"), snippet))

    warm_start = settings("recipes.sst")["warm_start_trainer"]
    for mixins in "recipes.sst + recipes.skim_rnn(0.02)", "recipes.skim_rnn(0.02) + recipes.sst":
        baseline = settings(mixins)
        assert baseline["dataset_reader"]["budgets"] == [1]
        assert baseline["trainer"] | warm_start == baseline["trainer"]
