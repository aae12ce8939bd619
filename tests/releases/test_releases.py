"""What each release stored must still open, and give the answers that it gave."""

import json
import pickle
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from allennlp_budget import InputError, load, load_word_list
from tests.corpus import tickets, write_lines

# The folder must be named here, so that losing one fails.
RELEASES = [Path(__file__).with_name(each) for each in ["0.1.0", "0.2.0", "0.3.0"]]


@pytest.fixture(params=RELEASES, ids=lambda each: each.name)
def folder(request):
    return request.param


def stored(folder):
    return json.loads((folder / "answers.json").read_bytes())


def more_of(folder):
    """The first release's regression, pairs and pickles have a folder of their own."""
    folder = folder.with_name("0.1.0-more") if folder.name == "0.1.0" else folder
    return folder, json.loads((folder / "more_answers.json").read_bytes())


def assert_same(found, wanted):
    # Int8 kernels round a little differently from one processor to another.
    for key in "probs", "value":
        assert found.get(key) == pytest.approx(wanted[key], abs=2e-3)
    wanted = {key: value for key, value in wanted.items() if key not in ("probs", "value")}
    assert {key: found.get(key) for key in wanted} == wanted


@pytest.mark.parametrize("name", ["bcn.tar.gz", "bcn", "transformer.tar.gz", "transformer"])
def test_a_model_gives_its_old_answers(folder, name):
    model, old = load(folder / name), stored(folder)
    for settings, answers in old["models"][name]:
        for found, wanted in zip(model.predict(old["texts"], **settings), answers, strict=True):
            assert_same(asdict(found), wanted)


@pytest.mark.parametrize("name", ["bcn.tar.gz", "transformer.tar.gz"])
def test_allennlp_s_own_loader_opens_an_archive(folder, name):
    predictor, old = Predictor.from_archive(load_archive(folder / name)), stored(folder)
    settings, answers = old["models"][name][1]
    assert_same(predictor.predict_json({"text": old["texts"][-1]} | settings), answers[-1])


@pytest.mark.parametrize("name", ["tags", "frozen", "taught"])
@pytest.mark.parametrize("folder", RELEASES[1:], ids=lambda each: each.name)
def test_a_cascade_keeps_its_policies_and_thresholds(folder, name):
    old = json.loads((folder / "cascades.json").read_bytes())
    for path in folder / name, folder / f"{name}.tar.gz":
        model = load(path)
        for settings, answers in old["models"][path.name]:
            for found, wanted in zip(model.predict(old["texts"], **settings), answers, strict=True):
                assert_same(asdict(found), wanted)


@pytest.mark.parametrize("name", ["linear", "default"])
@pytest.mark.parametrize("folder", RELEASES[2:], ids=lambda each: each.name)
def test_a_run_s_own_folder_keeps_its_promises_and_knows_its_texts(folder, name, run, tmp_path):
    model, old = load(folder / name), json.loads((folder / "folders.json").read_bytes())
    for settings, answers in old["models"][name]:
        for found, wanted in zip(model.predict(old["texts"], **settings), answers, strict=True):
            assert_same(asdict(found), wanted)
    data = write_lines(tmp_path / "a.jsonl", [*old["seen"], *tickets(30, seed=7)])
    assert json.loads(run("evaluate", folder / name, data, "--json"))["seen"] == len(old["seen"])


@pytest.mark.parametrize("folder", RELEASES[2:], ids=lambda each: each.name)
def test_a_linear_estimator_s_pickle_gives_its_old_answers(folder):
    old = json.loads((folder / "folders.json").read_bytes())
    estimator = pickle.loads((folder / "linear.pickle").read_bytes())
    assert estimator.predict_proba(old["texts"]) == pytest.approx(np.array(old["probs"]), abs=1e-5)


@pytest.mark.parametrize("folder", RELEASES[:1], ids=lambda each: each.name)
def test_what_was_never_certified_makes_no_promise(folder):
    for name, message in ("bcn", "too old"), ("bcn.tar.gz", "needs a certified model"):
        with pytest.raises(InputError, match=message):
            load(folder / name).predict(["w1"], max_drop=1)


def test_a_word_list_selects_its_old_words(folder):
    old = stored(folder)
    assert load_word_list(folder / "words.txt").fragments(old["texts"], 0.2) == old["fragments"]


@pytest.mark.parametrize("name", ["regression.tar.gz", "regression", "pairs.tar.gz", "pairs"])
def test_a_regression_and_a_model_of_pairs_give_their_old_answers(folder, name):
    folder, old = more_of(folder)
    texts, answers = old[name]
    for found, wanted in zip(load(folder / name).predict(texts, 0.5), answers, strict=True):
        assert_same(asdict(found), wanted)


class Skipped:
    def __init__(self, *fields):
        pass

    def __setstate__(self, state):
        pass


class OfModels(pickle.Unpickler):
    """The first release's sample also has a word list and predictions, whose classes are gone."""

    def find_class(self, module, name):
        is_gone = module.startswith("allennlp_budget.selection") or module.endswith(
            ("runtime.word_list", "runtime.prediction")
        )
        return Skipped if is_gone else super().find_class(module, name)


def test_old_pickles_open_and_can_be_pickled_again(folder):
    folder, old = more_of(folder)
    with (folder / "objects.pickle").open("rb") as file:
        classifier, _, _, fitted = OfModels(file).load()
    texts, answers = old["regression"]
    for model, estimator in (classifier, fitted), pickle.loads(pickle.dumps((classifier, fitted))):
        for found, wanted in zip(model.predict(texts, 0.5), answers, strict=True):
            assert_same(asdict(found), wanted)
        assert estimator.predict_proba(texts) == pytest.approx(np.array(old["probs"]), abs=1e-5)


@pytest.mark.parametrize("name", ["frozen", "taught"])
@pytest.mark.parametrize("folder", RELEASES[1:], ids=lambda each: each.name)
def test_an_old_archive_gives_a_whole_export_and_a_light_one(folder, name, run, tmp_path):
    archive, texts = folder / f"{name}.tar.gz", stored(folder)["texts"]
    run("export", archive, "-o", tmp_path / "whole", "--precision", "float")
    exported, wanted = (load(each).predict(texts, 0.5) for each in (tmp_path / "whole", archive))
    for one, other in zip(exported, wanted, strict=True):
        assert_same(asdict(one), asdict(other))
    run("export", archive, "-o", tmp_path / "light", "--light")
    assert not (tmp_path / "light" / "tokenizer.json").exists()
    assert load(tmp_path / "light").predict(texts, "auto")[0].stage


def test_the_first_release_s_models_keep_its_word_rules_even_in_a_new_export(folder, run, tmp_path):
    run("export", folder / "bcn.tar.gz", "-o", tmp_path / "new")
    run("words", tmp_path / "new", "-o", tmp_path / "words.txt")
    end = 1 if folder.name == "0.1.0" else 3
    for path in folder / "bcn.tar.gz", folder / "bcn", tmp_path / "new":
        assert load(path).predict(["ကား"])[0].spans == [[0, end]]
    for path in folder / "words.txt", tmp_path / "words.txt":
        assert load_word_list(path).fragments(["ကား ကား"], 0.5) == ["ကား"[:end]]
