"""How `train --overrides` and the estimator's `overrides` change the recipe's config."""

from copy import deepcopy

import pytest

from allennlp_budget import BudgetClassifier, InputError
from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.recipe import config_for
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from tests.corpus import planted


def config_with(overrides):
    parts = Parts([Record(("good film",), "a"), Record(("bad film",), "b")], [])
    return config_for(Classification(["a", "b"]), parts, TrainOptions(overrides=overrides))


@pytest.mark.parametrize(
    "overrides",
    [
        {"trainer.optimizer.lr": 0.5},
        {"trainer.optimizer": {"lr": 0.5}},
        {"trainer": {"optimizer": {"lr": 0.5}}},
        {"trainer": {"optimizer.lr": 0.5}},
        {"trainer": {"optimizer": {"type": "lazy_adam", "lr": 0.5}}},
        {"trainer.optimizer.lr": 0.5, "trainer": {}, "model": {"selectors": {}}},
    ],
)
def test_an_object_changes_only_the_keys_that_it_names(overrides):
    wanted = config_with({})
    wanted["trainer"]["optimizer"]["lr"] = 0.5
    assert config_with(overrides) == wanted


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("learning_rate_scheduler", None),
        ("optimizer", {"type": "sgd", "lr": 0.5}),
        ("callbacks", [{"type": "track_epoch_callback"}]),
        ("moving_average", {}),
    ],
)
def test_null_another_type_a_list_and_a_new_section_are_taken_as_they_are(key, value):
    wanted = config_with({})
    wanted["trainer"][key] = value
    assert config_with({"trainer": {key: value}}) == wanted


def test_a_section_without_a_type_has_allennlp_s_default_one():
    usual, files = {"type": "from_instances"}, {"type": "from_files", "directory": "words"}
    assert config_with({"vocabulary": usual})["vocabulary"] == config_with({})["vocabulary"] | usual
    assert config_with({"vocabulary": files})["vocabulary"] == files


def test_a_dotted_key_in_an_object_must_name_a_section():
    with pytest.raises(InputError, match=r'"trainer\.optimiser\.lr" names no section "optimiser"'):
        config_with({"trainer": {"optimiser.lr": 0.5}})


def test_the_estimator_merges_leaves_out_a_null_selector_and_keeps_its_overrides_intact():
    overrides = {
        "min_batches_per_epoch": 1,
        "warm_start_trainer": {"num_epochs": 1},
        "trainer": {"num_epochs": 1, "optimizer": {"type": "sgd"}},
        "trainer.optimizer.lr": 0.01,
        "model": {"selectors": {"random": None}},
    }
    given, records = deepcopy(overrides), planted(40, seed=0)
    texts = [each["text"] for each in records]
    model = BudgetClassifier(overrides=given).fit(texts, [each["label"] for each in records])
    assert given == overrides
    assert len(model.set_params(selector="first").predict(texts)) == 40
    with pytest.raises(InputError, match="selector must be one of"):
        model.set_params(selector="random").predict(texts)
