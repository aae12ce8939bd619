import json

import pytest
from allennlp.models import load_archive
from allennlp.training import TrainerCallback

from allennlp_budget.core.hidden_words import hidden_form
from allennlp_budget.core.packed import Packed
from allennlp_budget.errors import InputError
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, write_lines


def train(folder, overrides):
    allennlp("train", CONFIGS / "lstm_dag.jsonnet", "-s", folder / "run", "-o", overrides)
    return json.loads((folder / "run" / "metrics.json").read_text())


@TrainerCallback.register("record_lengths")
class RecordLengths(TrainerCallback):
    lengths = None

    def on_batch(self, trainer, batch_inputs, *args, is_training, **kwargs):
        if is_training:
            self.lengths += (batch_inputs[0]["tokens"]["tokens"]["tokens"] != 0).sum(1).tolist()


def test_the_classifier_sees_fragments_and_the_vocabulary_whole_training_texts(tmp_path):
    texts = [{"text": " ".join(f"{c}{i}" for i in range(10)), "label": c} for c in "ab"]
    RecordLengths.lengths = []
    overrides = {
        "train_data_path": write_lines(tmp_path / "train.jsonl", texts),
        "validation_data_path": write_lines(tmp_path / "v.jsonl", [{"text": "new", "label": "a"}]),
        "dataset_reader": {"type": "all_fragments", "budgets": [0.1, 0.3]},
        "trainer.callbacks": [{"type": "record_lengths"}],
        "trainer.num_epochs": 1,
        "min_batches_per_epoch": 2,
    }
    train(tmp_path, overrides)
    assert sorted(RecordLengths.lengths) == sorted([1, 3, 10] * 2 * 2)  # Two texts, read twice.
    words = load_archive(tmp_path / "run").model.vocab.get_token_to_index_vocabulary()
    assert list(words)[2:] == sorted(hidden_form(e) for text in texts for e in text["text"].split())


def test_the_mean_over_all_budgets_picks_the_epoch(tmp_path, tiny_data):
    extra = {"test_data_path": tiny_data["validation_data_path"], "evaluate_on_test": True}
    metrics = train(tmp_path, tiny_data | extra | {"trainer.num_epochs": 4})
    means = []
    for epoch in range(4):
        logged = json.loads((tmp_path / "run" / f"metrics_epoch_{epoch}.json").read_text())
        means.append(logged["validation_mean_accuracy"])
        each = [logged[f"validation_accuracy@{tenths / 10}"] for tenths in range(1, 11)]
        assert means[-1] == pytest.approx(sum(each) / 10)
    assert metrics["best_epoch"] == means.index(max(means))
    assert metrics["test_mean_accuracy"] == max(means)


def test_empty_texts_train(tmp_path, tiny_data):
    blanks = [{"text": " ", "label": "pos"}] * 40
    path = write_lines(tmp_path / "blanks.jsonl", blanks + planted(24, seed=0))
    metrics = train(tmp_path, tiny_data | {"train_data_path": path})
    assert 0 < metrics["training_loss"] < 1


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("train_data_path", [{"text": "x", "label": "pos"}], r'two labels, not \["pos"\]'),
        ("validation_data_path", [{"text": "x", "label": 1}], r'none of its labels \["1"\]'),
    ],
)
def test_data_that_cannot_train_is_refused(tmp_path, tiny_data, key, value, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, tiny_data | {key: write_lines(tmp_path / "bad.jsonl", value)})


def test_an_unknown_selector_is_refused_before_any_training(tmp_path, tiny_data):
    with pytest.raises(InputError, match=r'one of \["context", "first", .*, "words"\], not "bow"'):
        train(tmp_path, tiny_data | {"dataset_reader.selectors": ["bow"]})
    assert not (tmp_path / "run" / "selectors").exists()


def test_pretrained_vectors_outlast_the_configs_initializers(tmp_path, tiny_data):
    (tmp_path / "vectors.txt").write_text("superb 3 4\nhollow 3 4\nw0 -5 1\n")
    frozen = {
        "type": "embedding",
        "embedding_dim": 2,
        "pretrained_file": str(tmp_path / "vectors.txt"),
        "trainable": False,
    }
    train(tmp_path, tiny_data | {"model.embedder": frozen, "model.selectors.we.embedder": frozen})
    (tmp_path / "vectors.txt").unlink()
    model = load_archive(tmp_path / "run" / "model.tar.gz").model
    rows = model.lexicon.look_up(["superb", "hollow", "w0"])
    assert model.embedder.weight[rows].tolist() == [[3, 4], [3, 4], [-5, 1]]
    superb, hollow, filler = model.dials().scorers["we"].score(Packed.of([rows]))
    assert superb == hollow != filler


def test_lazy_epochs_go_on_through_the_file(tmp_path, tiny_data):
    texts = [{"text": "w1 " * n, "label": ["pos", "neg"][n % 2]} for n in range(1, 9)]
    RecordLengths.lengths = []
    overrides = {
        "train_data_path": write_lines(tmp_path / "growing.jsonl", texts),
        "dataset_reader.budgets": [1],
        "data_loader": {"batch_size": 2, "max_instances_in_memory": 2, "batches_per_epoch": 2},
        "trainer.callbacks": [{"type": "record_lengths"}],
    }
    train(tmp_path, tiny_data | overrides)
    assert RecordLengths.lengths == [1, 2, 3, 4, 5, 6, 7, 8]
