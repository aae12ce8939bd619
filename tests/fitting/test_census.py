import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.core.hidden_words import hidden_form
from allennlp_budget.fitting.census import Census
from allennlp_budget.schema.records import Record

ODD_TEXTS = st.sampled_from(["", ":)", "A<br />b &amp; c", "Straße İı", "你好。"]) | st.text()


def census_of(*texts, public_words=()):
    census = Census(public_words)
    census.add([Record((text,)) for text in texts])
    return census


def words_in(census, split):
    return [[census.words[number] for number in text] for text in split.words.split()]


def test_copies_count_once_even_if_they_come_later():
    census = census_of("good good film", "Good, good FILM!", "bad film")
    census.add([Record(("bad  film.",))])
    assert census.counts() == {"good": 2, "film": 2, "bad": 1}


def test_texts_that_are_only_split_are_neither_counted_nor_seen():
    census = census_of("old text")
    split = census.split([Record(("new text",)), Record(("old text",))])
    assert census.counts() == {"old": 1, "text": 1}
    assert census.seen_texts().has(split.fingerprints.tolist()).tolist() == [False, True]


def test_a_word_is_hidden_unless_three_distinct_texts_hold_it_or_it_is_public():
    texts = "three two one one one", "three two open", "Three two open!", "three"
    census = census_of(*texts, public_words=["open"])
    words = ["three", "two", "one", "open"]
    stored = census.hidden(words)
    assert stored == ["three", hidden_form("two"), hidden_form("one"), "open"]
    assert census.revealed(stored) == words


def test_a_long_number_is_left_out_only_if_it_is_rare():
    counts = census_of("a 2024 4111 12", "b 2024", "c 2024").counts()
    assert {word for word in counts if word.isdigit()} == {"2024", "12"}


def test_words_go_by_count_and_ties_by_a_hash_that_hides_their_order():
    words = [f"w{letter}" for letter in "abcdefghijkl"]
    forwards = list(census_of(" ".join(words), "top top").counts())
    backwards = list(census_of("top top", " ".join(reversed(words))).counts())
    assert forwards == backwards
    assert forwards[0] == "top"
    assert forwards[1:] not in (words, words[::-1])


def test_a_pair_is_one_text_with_its_sides_in_turn():
    census = Census()
    split = census.add([Record(("a b", "a")), Record(("a", "b a"))])
    assert words_in(census, split) == [["a", "b"], ["a"], ["a"], ["b", "a"]]
    assert words_in(census, split.take(np.array([1]))) == [["a"], ["b", "a"]]
    assert census.counts() == {"a": 4, "b": 2}
    assert census.hidden(["a"]) == [hidden_form("a")]


@pytest.mark.parametrize("texts", [[], [""], ["", " "], ["", "word", ""]])
def test_empty_texts_keep_their_places(texts):
    census = Census()
    split = census.add([Record((text,)) for text in texts])
    assert words_in(census, split) == [text.split() for text in texts]


@given(st.lists(st.tuples(ODD_TEXTS), max_size=5) | st.lists(st.tuples(ODD_TEXTS, ODD_TEXTS)))
def test_its_fingerprints_are_those_of_the_texts(examples):
    split = Census().add(list(map(Record, examples)))
    assert split.fingerprints.tolist() == list(map(fingerprint, examples))
