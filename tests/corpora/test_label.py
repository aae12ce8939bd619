import json

import numpy as np
import pytest

from allennlp_budget import InputError, label_corpus, load
from tests.corpora.stand_in import label_for
from tests.corpus import planted, read_lines, write_lines
from tests.tiny_transformers import original_probs, save_tiny

TEXTS = [row["text"] for row in planted(1000, seed=0)]


class Paid:
    """Remembers what it was asked, and fails once at a call."""

    def __init__(self, label=label_for, fails_at=None):
        self.asked, self._label, self._fails_at = [], label, fails_at

    def __call__(self, texts):
        for text in texts:
            if len(self.asked) == self._fails_at:
                self._fails_at = None
                raise ConnectionError
            self.asked.append(text)
            yield self._label(text)


def wrong(done, texts, label=label_for):
    return sum(given != label(text) for given, text in zip(done.labels, texts, strict=True))


def test_few_calls_label_every_row_and_a_copy_costs_none():
    texts, paid = TEXTS + ["[deleted]"] * 300 + TEXTS[:200], Paid()
    done = label_corpus(texts, paid)
    assert done.calls == len(paid.asked) == len(set(paid.asked)) < 300
    assert done.is_called == [text in paid.asked for text in texts]
    assert "[deleted]" in paid.asked
    assert wrong(done, texts) <= done.bound * len(texts) / 100 <= 75
    new = planted(100, seed=1)
    answers = done.model.predict([row["text"] for row in new])
    assert sum(own.label == row["label"] for own, row in zip(answers, new, strict=True)) >= 95


def test_a_resumed_run_makes_the_very_calls_of_an_unbroken_one(tmp_path):
    whole, broken = Paid(), Paid(fails_at=100)
    wanted = label_corpus(TEXTS, whole, 3)
    with pytest.raises(ConnectionError):
        label_corpus(TEXTS, broken, 3, tmp_path)
    with (tmp_path / "answers.jsonl").open("a") as file:
        file.write('{"key": "half a li')
    done = label_corpus(TEXTS, broken, 3, tmp_path)
    assert broken.asked == whole.asked
    assert (done.labels, done.calls, done.bound) == (wanted.labels, wanted.calls, wanted.bound)
    with pytest.raises(InputError, match="has the labels of other texts"):
        label_corpus(TEXTS[1:], broken, 3, tmp_path)


def test_at_max_calls_the_bound_is_the_one_reached_and_more_calls_go_on(tmp_path):
    paid = Paid()
    done = label_corpus(TEXTS, paid, 1, tmp_path, max_calls=120)
    assert done.calls == len(paid.asked) == 120
    assert 1 < done.bound < 50
    assert wrong(done, TEXTS) <= 10 * done.bound
    done = label_corpus(TEXTS, paid, 1, tmp_path)
    assert done.bound <= 1
    assert done.calls == len(paid.asked) == len(set(paid.asked))


def test_a_label_that_turns_up_late_is_taken_in():
    texts = [*TEXTS, *(f"refund parcel {number} lost" for number in range(25))]

    def label(text):
        return np.int64(7) if "refund" in text else np.int64(label_for(text) == "pos")

    paid = Paid(label)
    done = label_corpus(texts, paid, 1, seed=2)
    assert not any("refund" in text for text in paid.asked[:64])
    assert done.labels[1000:] == [7] * 25
    assert done.model.labels == ["0", "1", "7"]


@pytest.mark.parametrize(
    ("texts", "max_error"), [(["a"], 5), (["", "a", "a"], 50), (TEXTS[:90], 0)]
)
def test_any_size_and_one_label(texts, max_error):
    done = label_corpus(texts, lambda given: ["x"] * len(given), max_error)
    assert (done.labels, done.model) == (["x"] * len(texts), None)
    assert done.calls == len(set(texts))


def test_a_text_without_an_answer_gets_the_models_label():
    done = label_corpus(
        TEXTS[:200], Paid(lambda text: label_for(text) if len(text) % 4 else None), 0
    )
    assert done.is_called == [bool(len(text) % 4) for text in TEXTS[:200]]
    assert (done.calls, done.unanswered) == (200, done.is_called.count(False))
    assert wrong(done, TEXTS[:200]) <= 5


@pytest.mark.parametrize(
    ("labeller", "message"),
    [
        (lambda texts: "pos", "a list with a label for each of its 16 texts"),
        (lambda texts: texts[1:], "a list with a label for each"),
        (lambda texts: [["a"]] * len(texts), "one string, number or None"),
        (lambda texts: [None] * len(texts), "gave no label for any of 16 texts"),
    ],
)
def test_a_labeller_that_gives_no_labels_is_stopped_at_once(labeller, message):
    with pytest.raises(InputError, match=message):
        label_corpus(TEXTS[:100], labeller)


def test_the_command_with_a_function(run, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    code = "from tests.corpora.stand_in import label_for\ndef tone(texts):\n    return {}\n"
    flags = "-o", tmp_path / "out", "--max-error", 5, "--function", f"{tmp_path}/mine.py:tone"
    (tmp_path / "mine.py").write_text(code.format("1 / 0"))
    run("label", tmp_path / "a.txt", *flags, status=1)
    assert "mine.py:tone, line 3: ZeroDivisionError" in run.errors
    (tmp_path / "mine.py").write_text(code.format("map(label_for, texts)"))
    assert "All are model-labelled" in run("label", tmp_path / "a.txt", *flags)
    assert "calls so far, of about" in run.errors
    rows = read_lines(tmp_path / "out" / "labels.jsonl")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert [row["text"] for row in rows] == TEXTS
    assert sum(row["is_called"] for row in rows) == summary["calls"]
    assert {row["provenance"] for row in rows} == {summary["provenance"]} == {"model-labelled"}
    assert load(tmp_path / "out").predict(["superb and lovely"])[0].label == "pos"


def test_the_command_with_a_classifier_and_an_encoder(run, tmp_path):
    source = save_tiny(tmp_path / "classifier", head=True)
    data = write_lines(tmp_path / "a.jsonl", [{"text": text} for text in TEXTS[:120]])
    flags = "--classifier", source, "--labels", "a", "b", "--max-error", 0
    encoder = "--encoder", save_tiny(tmp_path / "encoder"), "--frozen"
    run("label", data, "-o", tmp_path / "out", *flags, *encoder)
    wanted = ["ab"[int(np.argmax(each))] for each in original_probs(source, TEXTS[:120])]
    assert [row["label"] for row in read_lines(tmp_path / "out" / "labels.jsonl")] == wanted
