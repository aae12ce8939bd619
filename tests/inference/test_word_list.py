from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget import load, load_word_list
from allennlp_budget.api import open_engine
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.errors import InputError
from allennlp_budget.inference.word_list import word_list_of
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from tests.corpus import FILLER, SIGNAL_WORDS, planted
from tests.server import serving

PARTS = [
    *FILLER[:9],
    *sorted(SIGNAL_WORDS),
    *"<>/.,'’b\n",
    "<br />",
    "<b",
    "SUPERB",
    "好",
    "\u0301",
]
TEXTS = st.lists(st.sampled_from([*PARTS, *" " * 20]) | st.characters(), max_size=40).map("".join)
DIALS = [
    {},
    {"vocab_size": 12},
    {"budget": Budget(1, 3)},
    {"cutting": Cutting("threshold")},
    {"cutting": Cutting("positive")},
    {"cutting": Cutting(unit="sentence")},
    {"cutting": Cutting(unit="phrase", unit_rule="any_word")},
]


@pytest.fixture(scope="module")
def pairs(export_path, tmp_path_factory):
    """Each of `DIALS` as a server's engine and a client's list."""
    path, engine, made = tmp_path_factory.mktemp("list") / "w.txt", open_engine(export_path), []
    stop_words = np.ones_like(engine.dials.scorers["words"].table)
    stop_words[engine.lexicon.look_up(FILLER[:4])] = 0
    other = {"selector": "first", "scorers": {"first": Ranking(stop_words)}}
    for dials in [*DIALS, *(other | each for each in DIALS[:2] + DIALS[4:5])]:
        own = replace(engine, dials=replace(engine.dials, **dials))
        path.write_text(word_list_of(own), encoding="utf-8")
        made.append((own, load_word_list(path)))
    return made


@pytest.fixture
def path(run, export_path, tmp_path):
    run("words", export_path, "-o", tmp_path / "words.txt")
    return tmp_path / "words.txt"


@given(TEXTS, st.sampled_from([0.05, 0.3, 0.6, 0.9, 1]))
def test_the_fragment_at_budget_1_gets_the_whole_text_s_answer(pairs, text, budget):
    for engine, words in pairs:
        [fragment] = words.fragments([text], budget)
        [whole] = engine.predict([Record((text,))], Settings(budget))
        [sent] = engine.predict([Record((fragment,))], Settings(1))
        assert (sent.probs, sent.words_read) == (whole.probs, whole.words_read)


def test_a_list_names_its_selector_and_refuses_a_cut_that_would_be_made_twice(pairs):
    assert [pairs[row][1].selector for row in (0, -1)] == ["words", "first"]
    engine = pairs[0][0]
    dials = replace(engine.dials, cutting=Cutting("positive", "sentence"))
    with pytest.raises(InputError, match="would cut a client's fragment again"):
        word_list_of(replace(engine, dials=dials))


@pytest.mark.parametrize("texts", ["w1", {"text": "w1"}, pd.DataFrame({"text": ["w1"]}), None])
def test_only_a_list_or_a_column_is_taken_for_texts(path, export_path, texts):
    for method in load(export_path).predict, load_word_list(path).fragments:
        with pytest.raises(InputError, match="takes a list of texts"):
            method(texts, 0.2)
        assert method(pd.Series(["w1", "superb"]), 0.2) == method(["w1", "superb"], 0.2)


def test_words_that_meet_do_not_become_a_tag(tmp_path):
    header = '{"format_version": 1, "words": 3, "max_words": 9, "cut": "per_text", '
    header += '"selector": "words", "unit": "word", "unit_rule": "within_budget"}'
    (tmp_path / "w.txt").write_text(f"# allennlp-budget word list {header}\n<\t3\nb\t2\n>\t1\n")
    assert load_word_list(tmp_path / "w.txt").fragments(["<b x, y>"], 0.5) == ["< b >"]


def test_a_client_and_the_real_server(path, export_path):
    texts = [each["text"] for each in planted(50, seed=2)]
    fragments = load_word_list(path).fragments(texts, 0.2)
    assert sum(map(len, fragments)) < sum(map(len, texts)) / 2
    with serving(export_path) as server:
        sent = server.ask({"texts": fragments, "budget": 1})[1]["results"]
        whole = server.ask({"texts": texts, "budget": 0.2, "selector": "words"})[1]["results"]
    assert [each["probs"] for each in sent] == [each["probs"] for each in whole]


def test_the_list_is_plain_with_the_best_words_first(run, path, export_path):
    header, *lines = path.read_text().splitlines()
    assert header.startswith('# allennlp-budget word list {"format_version": 3, "words": ')
    assert {line.split("\t")[0] for line in lines[:8]} == SIGNAL_WORDS
    run("words", export_path, "-o", path, status=1)
    assert "exists" in run.errors
    run("words", export_path, "-o", path, "--force", "--selector", "first", status=1)
    assert '"first" does not rank single words' in run.errors
    assert path.read_text().splitlines() == [header, *lines]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_saved_on_windows_selects_the_same_words(path, encoding):
    texts = [each["text"] for each in planted(9, seed=2)]
    wanted = load_word_list(path).fragments(texts, 0.3)
    path.write_bytes(path.read_text().replace("\n", "\r\n").rstrip().encode(encoding))
    assert load_word_list(path).fragments(texts, 0.3) == wanted


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.index("\nw")], "truncated or edited"),
        (lambda text: text.replace("\t", " ", 1), "line 2: expected a new word, a tab and a score"),
        (lambda text: text.replace('version": 3', 'version": 4'), "format version 4"),
        (lambda text: text.replace('"unit"', '"other"'), "missing required field `unit`"),
        (
            lambda text: text.replace('"unit"', '"unlisted": "x", "unit"'),
            r"got `str` - at `\$.unlisted`",
        ),
        (lambda text: text.replace("format_version", "other"), "not a word list"),
        (lambda text: text.partition("\n")[2], "not a word list"),
    ],
)
def test_a_spoilt_list_is_refused(path, spoil, message):
    path.write_text(spoil(path.read_text()))
    with pytest.raises(InputError, match=f"words.txt: .*{message}"):
        load_word_list(path)
