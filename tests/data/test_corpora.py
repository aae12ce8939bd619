import gzip
import shutil
import tarfile

import pytest
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.data.benchmark_sets import DATA_VARIABLE
from allennlp_budget.data.imdb import is_held_out
from allennlp_budget.errors import InputError

TREES = """\
(3 (2 (2 It) (2 (2 is) (2 n't))) (1 (1 (2 -LRB-) (1 (0 dull) (2 -RRB-))) (2 1\u00a01\\/2)))

(2 (2 So) (4 good))
"""


def read(path, *keys, **params):
    reader = DatasetReader.from_params(Params({"type": "labelled_texts", **params}))
    return [tuple(each["record"][key] for key in keys) for each in reader.read(str(path))]


@pytest.fixture
def trees(tmp_path):
    path = tmp_path / "train.txt"
    path.write_text(TREES.replace("\n", "\r\n"), encoding="utf-8-sig")
    return path


def test_sst_sentences_read_as_raw_text_and_neutral_ones_are_counted(trees, caplog):
    assert read(trees, "text", "label") == [("It isn't ( dull ) 1\u00a01/2", "pos")]
    assert "neutral texts left out: 1, the first at line 3" in caplog.text
    assert read(trees, "label", type="sst_trees", classes=5) == [("3",), ("2",)]


def test_sst_subtrees_are_examples(trees):
    assert read(trees, "text", "label", type="sst_trees", subtrees=True)[1:] == [
        ("( dull ) 1\u00a01/2", "neg"),
        ("( dull )", "neg"),
        ("dull )", "neg"),
        ("dull", "neg"),
        ("good", "pos"),
    ]


def test_sst_phrases_are_the_largest_constituents_that_fit(trees):
    [(text, spans)] = read(trees, "text", "phrases", type="sst_trees", max_phrase_words=3)
    assert [text[start:end] for start, end in spans] == ["It isn't", "( dull )", "1\u00a01/2"]


leaves = st.text("abé.", min_size=1, max_size=3).map(lambda word: f"(1 {word})")


@given(st.recursive(leaves, lambda t: st.tuples(t, t).map("(4 %s %s)".__mod__)), st.integers(1, 5))
def test_phrases_tile_any_tree(tmp_path_factory, tree, most):
    path = tmp_path_factory.getbasetemp() / "drawn.txt"
    path.write_text(tree, encoding="utf-8")
    [(text, spans)] = read(path, "text", "phrases", type="sst_trees", max_phrase_words=most)
    phrases = [text[start:end] for start, end in spans]
    assert " ".join(phrases) == text
    assert len(text.split()) == tree.count("(1")
    assert max(len(phrase.split()) for phrase in phrases) <= most


@pytest.fixture
def imdb(tmp_path):
    part = tmp_path / "aclImdb" / "test"
    for name, text in {
        "pos/1_10.txt": "Great",
        "neg/0_2.txt": "Dull",
        "unsup/0_0.txt": "?",
    }.items():
        (part / name).parent.mkdir(parents=True)
        (part / name).write_text(text)
    (part / "pos" / ".DS_Store").write_bytes(b"\xff")
    (tmp_path / "imdb").mkdir()
    with tarfile.open(tmp_path / "imdb" / "aclImdb.tar.gz", "w:gz") as tar:
        tar.add(part.parent, "aclImdb")
    return part


def test_imdb_from_a_folder_an_archive_or_its_name(imdb, tmp_path, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, str(tmp_path))
    for path in imdb, f"{tmp_path}/imdb/aclImdb.tar.gz!aclImdb/test", "imdb:test":
        assert read(path, "text", "label") == [("Dull", "neg"), ("Great", "pos")]
        assert read(path, "label", type="imdb_ratings") == [({"value": 2},), ({"value": 10},)]


def test_imdb_faults_are_named(imdb, tmp_path):
    with pytest.raises(InputError, match="name a part, such as aclImdb/train"):
        read(imdb.parent, type="imdb_ratings")
    with pytest.raises(InputError, match=r"1_10\.txt: this is not a whole tar file"):
        read(f"{imdb}/pos/1_10.txt!aclImdb/test")
    shutil.copy(imdb / "pos" / "1_10.txt", imdb / "pos" / "notes.txt")
    with pytest.raises(InputError, match=r'pos: expected a name such as 7_10\.txt, not "notes'):
        read(imdb, type="imdb_ratings")


def test_beer_reviews(tmp_path):
    path = tmp_path / "reviews.txt.gz"
    path.write_bytes(gzip.compress(b"0.9 0.8 0.7 0.6 0.5\tpours gold .\n\n"))
    assert read(path, "text", "label", type="beer_reviews", aspects=["taste", "aroma"]) == [
        ("pours gold .", {"taste": 0.6, "aroma": 0.8})
    ]
    assert len(read(path, "label", task="regression")[0][0]) == 5


def test_yelp_has_escaped_line_breaks_and_ag_news_bare_backslashes(tmp_path):
    (tmp_path / "yelp.csv").write_text('"5","Good.\\nnice"\n')
    (tmp_path / "news.csv").write_text('"4","Title","big\\networks"\n')
    assert read(tmp_path / "yelp.csv", "text") == [("Good.\nnice",)]
    assert read(tmp_path / "news.csv", "text") == [("Title\nbig networks",)]


@pytest.mark.parametrize(
    ("params", "content", "message"),
    [
        ({"type": "sst_trees"}, "(3 (2 a) (4 gem))\n(3 (2 a)", "line 2: expected a tree"),
        ({"type": "sst_trees"}, "(3 (NP a) (4 gem))", "line 1: each node needs a rating"),
        ({"type": "beer_reviews"}, "0.9 0.8\tpours", "line 1: expected five ratings"),
        ({"type": "beer_reviews"}, "1 1 nan 1 1\tpours", 'line 1: a regression needs .* not "nan"'),
        ({"task": "regression"}, '{"text": "a", "label": true}', "line 1: .* not true"),
        ({"task": "regression"}, '{"text": "a", "label": "high"}', 'line 1: .* not "high"'),
        (
            {"task": "regression"},
            '{"text": "a", "label": {"x": 1}}\n{"text": "b", "label": {"y": 1}}',
            r'line 2: expected the targets \["x"\], not \["y"\]',
        ),
    ],
)
def test_a_bad_row_is_named(tmp_path, params, content, message):
    (tmp_path / "data.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "data.txt", **params)


@pytest.mark.parametrize(
    "params",
    [
        {"type": "sst_trees", "classes": 3},
        {"type": "beer_reviews", "aspects": ["x"]},
        {"task": "x"},
    ],
)
def test_a_bad_setting_is_refused(params):
    with pytest.raises((ConfigurationError, InputError), match="must be"):
        read("unread", **params)


def test_imdb_validates_on_a_tenth_of_each_class():
    for label in "pos", "neg":
        held = [number for number in range(12_500) if is_held_out(f"{label}/{number}_5.txt")]
        assert len(held) == 1250
        assert held[:350] == list(range(350))
