from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.words import split_words
from allennlp_budget.data.demo_reviews import read_demo


def assert_batch_equals_one_by_one(known_text, texts):
    known = dict.fromkeys(split_words(known_text).forms)
    lexicon = Lexicon({form: row for row, form in enumerate(known, start=2)}, unknown_row=1)
    for text, rows in zip(texts, lexicon.read(texts).split(), strict=True):
        assert rows.tolist() == lexicon.look_up(split_words(text).forms).tolist()


@given(st.lists(st.text() | st.text("abA' .<>é好", max_size=12)), st.integers(0, 5))
def test_a_batch_is_read_as_each_text_would_be(texts, known):
    assert_batch_equals_one_by_one(" ".join(texts[:known]), texts)


def test_the_same_holds_for_real_reviews_and_a_very_long_text():
    texts = [record["text"] for record in read_demo("demo:validation")]
    long_text = " ".join(text for text in texts[:300] if text.isascii())
    assert_batch_equals_one_by_one(" ".join(texts[:1000]), [*texts, long_text])
