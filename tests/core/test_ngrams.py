import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.lookup import HashTable
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.linear_stage import LinearSettings, fit_linear_stage
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from tests.core.oracle import linear_score, word_effects

words = st.lists(st.integers(1, 3), max_size=8)
ngrams = st.lists(st.integers(1, 3), min_size=1, max_size=3).map(tuple)


def packed(texts):
    return Packed.of([np.array(text, np.int64) for text in texts])


def model_of(weights):
    keys = [sum(row << 21 * place for place, row in enumerate(each[::-1])) for each in weights]
    columns = np.array(list(weights.values()), np.float32).reshape(-1, 1)
    return NgramModel(np.array(keys, np.int64), columns, np.array([0.5], np.float32))


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-9, 9), unique=True))
def test_a_hash_table_finds_its_own_keys_and_no_others(keys):
    own, found = len(keys) // 2, np.array(keys, np.int64)
    HashTable(found[:own].copy(), np.arange(own)).replace(found, 999)
    assert found.tolist() == [*range(own), *[999] * (len(keys) - own)]


@given(st.lists(words, min_size=1, max_size=5), st.dictionaries(ngrams, st.integers(-9, 9)))
def test_a_text_scores_the_ngrams_that_it_holds_once_each(texts, weights):
    logits = model_of(weights).logits(packed(texts))
    assert logits[:, 1].tolist() == pytest.approx(
        [linear_score(text, weights, 0.5) for text in texts], abs=1e-5
    )


@given(st.lists(words, min_size=1, max_size=5), st.dictionaries(ngrams, st.integers(-9, 9)))
def test_a_words_effect_sums_the_ngrams_that_it_is_part_of(texts, weights):
    wanted = [each for text in texts for each in word_effects(text, weights)]
    assert model_of(weights).word_effects(packed(texts)).tolist() == wanted


def test_many_short_texts_keep_their_own_scores_under_a_large_model():
    rows = np.arange(1, 2**18)
    model = NgramModel(rows, rows[:, None].astype(np.float32), np.zeros(1, np.float32))
    texts = Packed(rows[::16].copy(), np.ones(2**14, np.int64))
    assert model.logits(texts)[:, 1].tolist() == rows[::16].tolist()


def test_characters_count_once_and_masses_set_the_scale():
    keys, weights = np.array([~7, ~(2**32 - 1), 3]), np.array([[1.0], [10], [100]])
    model = NgramModel(keys, weights, np.zeros(1), masses=np.array([2, 3, 4]))
    spelt = Packed(np.array([7, 8, 7, 2**32 - 1], np.uint32), np.array([0, 3, 1]))
    logits = model.logits(packed([[3], [3, 1], [1]]), spelt)
    assert logits[:, 1].tolist() == pytest.approx([100 / 2, 101 / 6**0.5, 10 / 3**0.5])
    assert model.renumbered(np.array([0, 1, -1, 2])).keys.tolist() == [2]


def test_removing_a_word_removes_its_ngrams():
    model = model_of({(3,): 1, (2, 3): 10, (3, 1, 3): 100}).renumbered(np.array([0, 1, -1, 2]))
    assert len(model.keys) == 2
    assert model.logits(packed([[2, 1, 2]]))[0, 1] == pytest.approx(0.5 + 101 / 2**0.5)


@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_the_linear_stage_learns_from_word_order(labels):
    texts = ["x y z", "z y x", "y x z"][: len(labels)]
    records = [
        Record((f"{text} {last}",), label)
        for last in "klmno"
        for text, label in zip(texts, labels, strict=True)
    ]
    corpus = Corpus.of(Classification(list(labels)), records)
    model = fit_linear_stage(corpus, LinearSettings(max_weights=30)).model
    assert model.weights.size <= 30
    rows = [list(map(corpus.vocabulary.forms.index, text.split())) for text in texts]
    assert model.logits(packed(rows)).argmax(1).tolist() == list(range(len(labels)))
