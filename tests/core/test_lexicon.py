from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.words import split_words
from allennlp_budget.data.demo_reviews import read_demo


def assert_batch_equals_one_by_one(known_text, texts):
    known = dict.fromkeys(split_words(known_text).forms)
    lexicon = Lexicon({form: row for row, form in enumerate(known, start=2)}, unknown_row=1)
    word_ids, offsets = lexicon.read(texts)
    for text, start, end in zip(texts, word_ids.starts, word_ids.ends, strict=True):
        words = split_words(text)
        assert word_ids.values[start:end].tolist() == lexicon.look_up(words.forms).tolist()
        assert offsets.starts[start:end].tolist() == words.starts.tolist()
        assert offsets.ends[start:end].tolist() == words.ends.tolist()


@given(st.lists(st.text() | st.text("abA' .<>é好", max_size=12)), st.integers(0, 5))
def test_a_batch_is_read_as_each_text_would_be(texts, known):
    assert_batch_equals_one_by_one(" ".join(texts[:known]), texts)


def test_the_same_holds_for_real_reviews_and_a_very_long_text():
    texts = [record["text"] for record in read_demo("demo:validation")]
    long_text = " ".join(text for text in texts[:300] if text.isascii())
    assert_batch_equals_one_by_one(" ".join(texts[:1000]), [*texts, long_text])
