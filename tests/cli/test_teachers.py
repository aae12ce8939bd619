import random
import shutil
from unittest import mock

import pytest

from allennlp_budget import load
from allennlp_budget.api import open_engine
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, read_lines, write_lines
from tests.tiny_transformers import save_tiny

TOPICS = {
    "sport": ["goal", "match", "coach", "league", "keeper", "derby"],
    "money": ["bank", "stock", "yield", "profit", "bond", "index"],
}


def test_unlabelled_texts_teach_words_that_no_labelled_text_has(run, tmp_path):
    draw = random.Random(0)
    rows = [
        f"{words[0]} {words[1]} w{n},{topic}\n" for topic, words in TOPICS.items() for n in range(5)
    ]
    others = [" ".join(draw.sample(words, 3)) for words in TOPICS.values() for _ in range(40)]
    (tmp_path / "a.csv").write_text(
        "text,label\n" + "".join(rows + [f"{t},\n" for t in others[::2]])
    )
    (tmp_path / "b.txt").write_text("\n".join(others[1::2]))
    run("train", tmp_path / "a.csv", "--unlabelled", tmp_path / "b.txt", "-o", tmp_path / "out")
    assert "on 10 texts and 80 unlabelled ones, with cross-validation" in run.errors
    assert "left out" not in run.errors
    for topic, words in TOPICS.items():
        assert {each.label for each in load(tmp_path / "out").predict(words[2:])} == {topic}


def test_probabilities_train_a_classifier_that_gives_them_back(run, tmp_path):
    rows = [
        {
            "text": row["text"],
            "probs": {"pos": 0.15, "neg": 0.15, "unsure": 0.1, row["label"]: 0.75},
        }
        for row in planted(150, seed=0)
    ]
    run("train", write_lines(tmp_path / "a.jsonl", rows), "-o", tmp_path / "out")
    records = planted(50, seed=1)
    answers = load(tmp_path / "out").predict([row["text"] for row in records])
    shares = [each.probs[row["label"]] for each, row in zip(answers, records, strict=True)]
    assert sum(shares) / 50 == pytest.approx(0.75, abs=0.08)
    assert set(answers[0].probs) == {"pos", "neg", "unsure"}


def test_a_frozen_encoder_resumes_teaches_and_exports(run, tmp_path):
    encoder, out = save_tiny(tmp_path / "bert"), tmp_path / "out"
    long = {"text": "w1 " * 300 + "superb", "label": "pos"}
    data = write_lines(tmp_path / "a.jsonl", [*planted(60, seed=0), long])
    others = write_lines(tmp_path / "b.jsonl", planted(70, seed=1))
    command = "train", data, "--unlabelled", others, "--encoder", encoder, "--frozen", "-o", out
    with mock.patch(
        "allennlp_budget.training.teachers.frozen_encoder.fitted_head",
        side_effect=KeyboardInterrupt,
    ):
        run(*command, status=130)
    states = FrozenEncoder.states
    with mock.patch.object(FrozenEncoder, "states", autospec=True, side_effect=states) as spy:
        assert "Next, try --unlabelled" in run(*command)
    # The 61 labelled texts would come first, but they were encoded before the interruption.
    assert len(spy.call_args_list[0].args[1]) == 70
    shutil.rmtree(encoder)

    texts = ["w3 hollow tedious w4", long["text"], ""]
    run("export", out, "-o", tmp_path / "light", "--light")
    flags = "--precision", "float", "--valid", out / "valid.jsonl", "--max-drop", 0
    run("export", out, "-o", tmp_path / "whole", *flags)
    assert not {"transformer.onnx", "tokenizer.json"} & {
        e.name for e in (tmp_path / "light").iterdir()
    }
    archive, whole = (
        load(path).predict(texts) for path in (out / "model.tar.gz", tmp_path / "whole")
    )
    with mock.patch.dict("sys.modules", tokenizers=None):
        light = load(tmp_path / "light").predict(texts)
    assert [each.label for each in light[:2]] == ["neg", "pos"]
    assert whole[0].probs == pytest.approx(archive[0].probs, rel=1e-2, abs=0)
    assert light[0].probs != pytest.approx(archive[0].probs, rel=1e-2, abs=0)
    assert "q" in open_engine(tmp_path / "light").lexicon.rows  # Only the encoder had it.

    climbed = load(tmp_path / "whole").predict(texts, "auto")
    assert {each.stage for each in climbed} == {"encoder@1"}
    assert climbed[0].probs == pytest.approx(whole[0].probs, rel=1e-2, abs=0)
    assert climbed[1].words_read < 64
    assert climbed[1].spans[-1][1] == len(long["text"])


def test_an_archive_teaches_texts_and_fragments_through_allennlp(archive_path, tiny_data, tmp_path):
    others = planted(40, seed=7)
    overrides = tiny_data | {
        "unlabelled_data_path": write_lines(
            tmp_path / "b.jsonl", [{"text": r["text"]} for r in others]
        ),
        "teacher": {"type": "archive", "path": str(archive_path), "fragment_budgets": [0.3]},
    }
    allennlp("train", CONFIGS / "cnn_dag.jsonnet", "-s", tmp_path / "run", "-o", overrides)
    taught = read_lines(tmp_path / "run" / "teacher" / "taught.jsonl")
    assert [row["probs"] for row in taught[:96]] == [{r["label"]: 1} for r in planted(96, seed=0)]
    texts = [row["text"] for row in taught[96:]]
    assert texts[:40] == [row["text"] for row in others]
    assert len(texts) == 40 + 96
    assert max(len(text.split()) for text in texts[40:]) <= 13
    for row, wanted in zip(taught[96:], load(archive_path).predict(texts), strict=True):
        assert row["probs"][wanted.label] == pytest.approx(wanted.probs[wanted.label], abs=1e-3)
