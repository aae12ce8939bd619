import math
from functools import partial

import pytest
from allennlp.predictors import Predictor

from allennlp_budget.errors import InputError
from tests.commands import allennlp_process, predict_lines
from tests.corpus import SIGNAL_WORDS, planted, read_lines, write_lines

HUNDRED = " ".join(f"w{i}" for i in range(100))


@pytest.fixture
def predict(archive_path, tmp_path):
    return partial(predict_lines, archive_path, tmp_path)


def test_the_command_needs_only_the_archive(archive_path, tmp_path):
    text = "w1 w2 Superb, w3 lovely moving w4 w5 w6"
    write_lines(tmp_path / "in.jsonl", [{"id": "x", "text": text}, {"sentence": "hollow"}])
    flags = "--predictor-args", {"budget": 0.3}, "--output-file", "out.jsonl"
    run = allennlp_process("predict", archive_path, "in.jsonl", *flags, cwd=tmp_path)
    assert run.returncode == 0, run.stderr[-3000:]
    assert "C compiler" not in run.stderr + run.stdout  # Though it imports every module of ours.
    first, second = read_lines(tmp_path / "out.jsonl")
    assert first == {
        "id": "x",
        "label": "pos",
        "probs": pytest.approx({"pos": 1, "neg": 0}, abs=0.05),
        "words_read": 3,
        "words_total": 10,
        "spans": [[6, 12], [17, 30]],
    }
    assert second["label"] == "neg"
    assert "id" not in second


def test_a_line_beats_the_predictor_which_beats_the_model(predict):
    lines = [{"text": HUNDRED}, {"text": HUNDRED, "budget": 0.55}]
    model, args = ("--overrides", {"model.budget": 0.2}), ("--predictor-args", {"budget": 0.07})

    def counts(*flags):
        return [output["words_read"] for output in predict(lines, "--batch-size", 2, *flags)]

    assert counts() == [100, 55]
    assert counts(*model) == [20, 55]
    assert counts(*model, *args) == [7, 55]


def test_max_words_and_selector_have_the_same_three_forms(predict):
    text = "w1 w2 w3 superb superb superb"
    lines = [{"text": text}, {"text": text, "max_words": 3, "selector": "we"}]
    model = "--overrides", {"model.max_words": 2, "model.selector": "first"}
    args = "--predictor-args", {"max_words": 1, "selector": "we"}
    assert [output["spans"] for output in predict(lines, *model)] == [[[0, 5]], [[9, 29]]]
    assert [output["spans"] for output in predict(lines, *model, *args)] == [[[9, 15]], [[9, 29]]]


def test_odd_texts_get_an_answer_that_no_batch_changes(predict):
    texts = ["", " \n", "<br />", "superb", "zzz qqq", "这部电影很好", "\ud800", HUNDRED]
    lines = [{"text": t, "selector": s, "budget": 0.5} for t in texts for s in ("we", "random")]
    alone, together = predict(lines), predict(lines, "--batch-size", 64)
    assert [output["words_read"] for output in alone[::2]] == [0, 0, 0, 1, 1, 3, 0, 50]
    for one, other in zip(alone, together, strict=True):
        assert sum(one["probs"].values()) == pytest.approx(1)
        assert one == other | {"probs": pytest.approx(other["probs"], abs=1e-5)}


def test_a_huge_text_is_cut_to_its_best_words(predict):
    text = "w1 " * 99_999 + "dreadful"
    [output] = predict([{"text": text}])
    assert (output["words_read"], output["words_total"]) == (2000, 100_000)
    assert text[slice(*output["spans"][-1])] == "dreadful"


def test_unknown_words_are_read_last(predict):
    [output] = predict([{"text": "zzz w0 qqq w199", "budget": 0.5}])
    assert output["spans"] == [[4, 6], [11, 15]]


def test_dropped_words_are_never_embedded(archive):
    seen = []
    hook = archive.model.embedder.register_forward_pre_hook(lambda _, args: seen.append(args[0]))
    predictor = Predictor.from_archive(archive, extra_args={"max_words": 2})
    predictor.predict_batch_json(planted(20, seed=3))
    hook.remove()
    [rows] = seen
    assert rows.numel() == 40
    assert {archive.model.vocab.get_token_from_index(r) for r in rows[0].tolist()} <= SIGNAL_WORDS


def test_the_dataset_reader_gives_the_same_lines(predict):
    lines, args = planted(5, seed=3), ("--predictor-args", {"budget": 0.2})
    assert predict(lines, *args, "--use-dataset-reader") == predict(lines, *args)


@pytest.mark.parametrize(
    ("value", "named"), [(0, "0"), (-1, "-1"), (1.5, "1.5"), (math.nan, "NaN"), ("abc", '"abc"')]
)
def test_a_bad_budget_is_named_in_each_form(predict, value, named):
    message = f'budget must be ("auto", or )?a number above 0 and at most 1, not {named}$'
    with pytest.raises(InputError, match=f"^input 2: {message}"):
        predict([{"text": "x"}, {"text": "x", "budget": value}])
    with pytest.raises(InputError, match=message):
        predict([{"text": "x"}], "--predictor-args", {"budget": value})
    if named != "NaN":  # Jsonnet, which reads the overrides, has no NaN and says so itself.
        with pytest.raises(InputError, match=message):
            predict([{"text": "x"}], "--overrides", {"model.budget": value})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"body": "x"}, 'a string under "text" or "sentence", but got {"body": "x"}'),
        ({"text": 7}, '"text" must be a string, not 7'),
        ("x", "expected one JSON object"),
        ({"text": "x", "max_words": 0}, "max_words must be a whole number of at least 1, not 0"),
        (
            {"text": "x", "selector": "bow"},
            'one of ["context", "first", "frequency", "random", "we", "words"], not "bow"',
        ),
    ],
)
def test_a_bad_line_is_named(predict, line, message):
    with pytest.raises(InputError, match=r"^input 1: ") as error:
        predict([line])
    assert message in str(error.value)
