"""`max_drop`, `max_error`, `top_k` and `explain`, from `train` to each way of predicting."""

import csv
import io
import json
import random
import shutil
from collections import Counter
from unittest import mock

import numpy as np
import pytest

from allennlp_budget import InputError, load
from allennlp_budget.api import open_engine
from allennlp_budget.commands.main import main
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.fitting import policies
from allennlp_budget.schema.records import Record
from tests.commands import predict_lines
from tests.corpus import FILLER, SIGNAL, WEIGHTS, planted, write_lines

TOPICS = {
    "bills": ["invoice", "refund", "charged"],
    "login": ["password", "locked", "username"],
    "spam": ["lottery", "prize", "winner"],
}


def tickets(count, seed):
    """A fifth have no clue to their label."""
    generator, rows = random.Random(seed), []
    for _ in range(count):
        label = generator.choice(list(TOPICS))
        words = generator.choices(FILLER, WEIGHTS, k=7)
        words += generator.sample(TOPICS[label], 2) if generator.random() < 0.8 else []
        rows.append({"text": " ".join(generator.sample(words, len(words))), "label": label})
    return rows


VALID, NEW = tickets(1500, 1), tickets(1500, 2)
TEXTS = [each["text"] for each in NEW]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    work = tmp_path_factory.mktemp("tickets")
    data, valid = (
        write_lines(work / "a.jsonl", tickets(1200, 0)),
        write_lines(work / "b.jsonl", VALID),
    )
    flags = "--valid", valid, "--overrides", '{"min_batches_per_epoch": 1}'
    with mock.patch.object(policies, "_fitted_to", wraps=policies._fitted_to) as fit:
        assert main(["train", data, *flags, "-o", str(work / "run")]) == 0
    archive = shutil.move(work / "run" / "model.tar.gz", tmp_path_factory.mktemp("archive"))
    return archive, fit.call_args.args[1]


@pytest.fixture(scope="module")
def model(trained):
    return load(trained[0])


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "export"
    assert main(["export", trained[0], "-o", str(path)]) == 0
    return path


@pytest.fixture
def data(tmp_path):
    return write_lines(tmp_path / "new.jsonl", NEW)


def wrong_share(answers):
    given = [(a.label, r["label"]) for a, r in zip(answers, NEW, strict=True) if a.label]
    return np.mean([own != truth for own, truth in given])


def test_the_texts_that_certify_fit_nothing(trained):
    engine, valid = open_engine(trained[0]), list(map(Record.of, VALID))
    roles = roles_of(valid, engine.seen)
    assert trained[1] == [valid[row] for row in roles.choosing]
    assert engine.frontier.stored.texts == len(roles.certifying) > 950


def test_max_drop_is_chosen_at_prediction_time_on_an_archive_and_a_plain_export(model, folder):
    best, cheapest = (model.predict(TEXTS, max_drop=drop) for drop in (0, 100))
    assert {each.stage for each in best} == {"network@1"}
    assert {each.stage for each in cheapest} == {"linear"}
    usual = model.predict(TEXTS, "auto")
    assert usual == model.predict(TEXTS, max_drop=0.5)
    exported = load(folder).predict(TEXTS, "auto")
    assert (
        np.mean(
            [(a.label, a.stage) == (b.label, b.stage) for a, b in zip(usual, exported, strict=True)]
        )
        > 0.995
    )


def test_no_setting_budget_1_and_max_drop_0_are_one_policy(model):
    plain = [each.probs for each in model.predict(TEXTS)]
    for settings in {"budget": 1}, {"max_drop": 0}:
        assert [each.probs for each in model.predict(TEXTS, **settings)] == plain


def test_max_drop_holds_where_the_linear_stage_alone_would_break_it(run, tmp_path):
    """In a sixth of the texts only two words far apart tell the label, and only together."""

    def rows(count, seed):
        generator = random.Random(seed)
        for row in planted(count, seed):
            words = row["text"].split()[:8]
            if generator.random() < 1 / 6:
                first = generator.choice(["up", "down"])
                last = {"up": "down", "down": "up"}[first] if row["label"] == "neg" else first
                words = [first, *generator.choices(FILLER, WEIGHTS, k=4), f"{last}ward"]
            else:
                words.append(generator.choice(SIGNAL[row["label"]]))
            yield {"text": " ".join(words), "label": row["label"]}

    data, valid = (write_lines(tmp_path / f"{n}.jsonl", rows(1500, n)) for n in (0, 1))
    slowly = {"warm_start_trainer": {"num_epochs": 8, "optimizer.lr": 0.01}}
    run("train", data, "--valid", valid, "--overrides", json.dumps(slowly), "-o", tmp_path / "run")
    new = list(rows(2000, 2))

    def accuracy(max_drop):
        answers = load(tmp_path / "run").predict([e["text"] for e in new], max_drop=max_drop)
        return 100 * np.mean([a.label == row["label"] for a, row in zip(answers, new, strict=True)])

    assert accuracy(0) - accuracy(2) <= 2 < 4 < accuracy(0) - accuracy(100)


def test_an_export_s_max_drop_is_its_usual_one(run, trained, tmp_path):
    run("export", trained[0], "-o", tmp_path / "out", "--max-drop", 100)
    assert {each.stage for each in load(tmp_path / "out").predict(TEXTS, "auto")} == {"linear"}
    assert load(tmp_path / "out").predict(["w1"], max_drop=0)[0].stage == "network@1"


def test_it_abstains_where_there_is_no_clue(model):
    answers = model.predict(TEXTS, max_error=2)
    assert wrong_share(answers) <= 0.02 < 0.1 < wrong_share(model.predict(TEXTS))
    assert np.mean([each.label is not None for each in answers]) > 0.78
    assert all(sum(each.probs.values()) == pytest.approx(1) for each in answers)


def test_a_label_s_bound_leaves_the_other_labels_alone(model):
    [(guess, _)] = Counter(each.label for each in model.predict(TEXTS)).most_common(1)
    answers = model.predict(TEXTS, max_error={guess.title(): 2})
    assert {max(e.probs, key=e.probs.get) for e in answers if e.label is None} == {guess}
    truths = [row["label"] for own, row in zip(answers, NEW, strict=True) if own.label == guess]
    assert truths.count(guess) >= max(350, 0.98 * len(truths))


@pytest.mark.parametrize("settings", [{}, {"max_drop": 0}, {"max_drop": 100}])
def test_probabilities_are_calibrated(model, settings):
    answers = model.predict(TEXTS, **settings)
    confidence = np.mean([max(each.probs.values()) for each in answers])
    assert confidence == pytest.approx(1 - wrong_share(answers), abs=0.03)


def test_one_known_word_among_unknown_ones_is_not_sure(model):
    texts = ["w0 w1 lottery prize w2", "my old lottery tree in the garden is slowly dying"]
    for settings in {}, {"max_drop": 100}, {"max_drop": 0}:
        usual, strange = model.predict(texts, **settings)
        assert usual.probs["spam"] > 0.95
        assert (strange.label, strange.probs["spam"] < 0.6) == ("spam", True)
    assert [each.label for each in model.predict(texts, max_error=1)] == ["spam", None]


@pytest.mark.parametrize("size", [100, 200])
def test_an_off_topic_text_is_not_sure_under_a_vocab_size_either(model, size):
    texts = ["w0 w1 lottery prize w2", "my old lottery tree in the garden is slowly dying"]
    usual, strange = model.predict(texts, vocab_size=size)
    assert usual.probs["spam"] > 0.95
    assert strange.probs["spam"] < 0.6


def test_an_export_of_fewer_words_answers_as_the_report_s_chart_says(run, trained, model, tmp_path):
    run("export", trained[0], "-o", tmp_path / "few", "--vocab-size", 30)
    found, charted = load(tmp_path / "few").predict(TEXTS), model.predict(TEXTS, vocab_size=30)
    for one, other in zip(found, charted, strict=True):
        assert one.probs == pytest.approx(other.probs, abs=1e-3)


def test_a_rounded_export_promises_only_what_it_was_certified_for(run, archive_path, tmp_path):
    new = planted(300, seed=6)
    texts = [each["text"] for each in new]
    run("export", archive_path, "-o", tmp_path / "bare", "--precision", "int8")
    assert "Rounding changes the model" in run.errors
    assert {e.stage for e in load(tmp_path / "bare").predict(texts, max_drop=100)} == {"network@1"}
    with pytest.raises(InputError, match="cannot be certified"):
        load(tmp_path / "bare").predict(texts, max_error=5)
    valid = write_lines(tmp_path / "valid.jsonl", planted(300, seed=5))
    run("export", archive_path, "-o", tmp_path / "sure", "--precision", "int8", "--valid", valid)
    answers = load(tmp_path / "sure").predict(texts, max_error=5)
    assert np.mean([a.label == row["label"] for a, row in zip(answers, new, strict=True)]) >= 0.95


def test_a_table_network_is_never_rounded_again_and_keeps_its_promises(
    run, trained, model, tmp_path
):
    run("export", trained[0], "-o", tmp_path / "out", "--precision", "int8")
    assert load(tmp_path / "out").predict(TEXTS, max_error=5) == model.predict(TEXTS, max_error=5)


def test_copies_of_the_training_texts_certify_nothing(run, trained, tmp_path):
    """The archive has been moved away from its run."""
    rows = [each | {"text": each["text"].upper() + "!"} for each in tickets(1200, 0)]
    copies = write_lines(tmp_path / "copies.jsonl", rows)
    run("export", trained[0], "-o", tmp_path / "out", "--valid", copies, status=1)
    assert "training saw all 1,200 of these texts" in run.errors


def test_validation_texts_that_come_many_times_certify_once(run, trained, tmp_path):
    valid = write_lines(tmp_path / "many.jsonl", NEW[:60] * 30)
    run("export", trained[0], "-o", tmp_path / "out", "--valid", valid)
    assert 30 <= open_engine(tmp_path / "out").frontier.stored.texts <= 50
    with pytest.raises(InputError, match="cannot be certified"):
        load(tmp_path / "out").predict(TEXTS, max_error=2)


def test_the_linear_stage_s_evidence_is_exact(folder):
    engine, text = open_engine(folder), "w3 Lottery prizzes w3 refund winner lottery"
    stage, batch = engine.frontier.stages["linear"], engine.read([Record((text,))] * 2)
    fragmenter, directions = engine.dials.fragmenter(), np.float32([[1, 0, 0], [0.5, -2, 1]])
    weights = stage.word_weights(batch, fragmenter, directions, engine.lexicon).reshape(2, -1)
    bias = batch.discounted(np.tile(stage.model.bias, (2, 1)), fragmenter)
    wanted = ((stage.run(batch, fragmenter).logits - bias) * directions).sum(1)
    assert weights.sum(1) == pytest.approx(wanted, rel=1e-4)
    assert weights[:, 2].all()  # The unknown word's characters.


@pytest.mark.parametrize("settings", [{"max_drop": 100}, {"max_drop": 0}, {"budget": 0.5}])
def test_evidence_names_the_words_that_decided(model, settings):
    texts = ["w0 w5 Password w9 w1 locked w2 password", "", " ".join(FILLER) + " prize"]
    short, empty, long = model.predict(texts, explain=True, **settings)
    assert {texts[0][a:b].lower() for a, b, _ in short.evidence[:2]} == {"password", "locked"}
    weights = [weight for *_, weight in long.evidence]
    assert (weights == sorted(weights, reverse=True), 0 < len(weights) <= 10) == (True, True)
    assert (empty.evidence, model.predict(texts, **settings)[0].evidence) == ([], None)


def test_allennlp_predict_takes_every_setting(trained, tmp_path):
    settings = {"max_error": {"spam": 2}, "top_k": 2, "explain": True}
    lines = [{"text": "w1 prize lottery", "top_k": "mine", "max_error": "mine"}]
    [line] = predict_lines(trained[0], tmp_path, lines, "--predictor-args", settings)
    assert (line["label"], list(line["probs"])[:1], len(line["probs"])) == ("spam", ["spam"], 2)
    assert sorted(each[:2] for each in line["evidence"][:2]) == [[3, 8], [9, 16]]


def test_classify_writes_null_and_the_likeliest_labels(run, folder, data):
    flags = "classify", folder, data, "--max-error", 2, "--top-k", 2
    lines = list(map(json.loads, run(*flags).splitlines()))
    rows = list(csv.DictReader(io.StringIO(run(*flags, "--format", "csv"))))
    assert list(rows[0])[:4] == ["label", "confidence", "label_2", "confidence_2"]
    assert {each["label"] for each in lines} == {None, *TOPICS}
    for line, row in zip(lines, rows, strict=True):
        (_, most), (second, less) = line["probs"].items()
        assert (row["label"], row["label_2"]) == (line["label"] or "", second)
        assert float(row["confidence"]) == most >= less == float(row["confidence_2"])


def test_no_output_gains_a_field_unasked(run, folder, data):
    assert run("classify", folder, data, "--format", "csv").splitlines()[0].endswith("words_total")
    summary = json.loads(run("evaluate", folder, data, "--json"))
    assert (summary["budgets"][-1]["budget"], "answered" in summary) == (1, False)


def test_evaluate_gives_the_frontier_and_what_abstention_did(run, folder, data):
    summary = json.loads(run("evaluate", folder, data, "--json", "--max-error", 2))
    answers = load(folder).predict(TEXTS, max_error=2)
    assert summary["answered"] == np.mean([each.label is not None for each in answers])
    assert summary["error"] == pytest.approx(wrong_share(answers))
    mistakes = sum(each["count"] for each in summary["confusions"])
    assert mistakes == round(summary["error"] * summary["answered"] * len(NEW))
    spam = [a.label for a, r in zip(answers, NEW, strict=True) if r["label"] == "spam"]
    own = summary["labels"]["spam"]
    assert (own["support"], own["recall"]) == (len(spam), spam.count("spam") / len(spam))
    assert summary["frontier"][-1]["stages"] == {"linear": 1}
    for each in summary["frontier"]:
        found = load(folder).predict(TEXTS, max_drop=each["max_drop"])
        assert each["accuracy"] == pytest.approx(1 - wrong_share(found))
    assert "Precision" in run("evaluate", folder, data, "--max-error", "spam=2")


def test_a_frontier_does_not_follow_a_model_that_is_exported_otherwise(run, trained, tmp_path):
    for name, flags in ("few", ["--vocab-size", 30]), ("first", ["--selector", "first"]):
        run("export", trained[0], "-o", tmp_path / name, *flags, "--max-drop", 1, status=1)
        assert "--max-drop needs --valid" in run.errors
        run("export", trained[0], "-o", tmp_path / name, *flags)
        with pytest.raises(InputError, match="needs a certified model"):
            load(tmp_path / name).predict(TEXTS, max_drop=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-error", 0.01], "the lowest error that the model can promise is 0."),
        (["--max-error", "ham=1"], '"ham", which is not among'),
        (["--max-error", 0], "above 0 and at most 100, not 0"),
        (["--max-error", "spam"], "such as 2 or spam=1"),
        (["--max-error", 1, "--max-error", "spam=1"], "one number, or one for each label"),
        (["--max-drop", "nan"], "from 0 to 100, not NaN"),
        (["--max-drop", 1, "--budget", 0.2], 'needs the budget "auto"'),
        (["--max-drop", 1, "--vocab-size", 20], "only at the model's own vocab_size"),
        (["--max-error", 5, "--selector", "first"], "only at the model's own selector"),
        (["--top-k", 0], "top_k must be a whole number"),
    ],
)
def test_mistakes_are_named(run, folder, data, flags, message):
    assert run("classify", folder, data, *flags, status=1) == ""
    assert message in run.errors.splitlines()[-1]
