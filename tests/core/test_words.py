import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.plain import PlainSplit
from allennlp_budget.core.words import split_words


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("", []),
        (" \t\r\n\u00a0\u200b\ufeff\x00", []),
        ("Not GOOD, really!!", ["not", "good", ",", "really", "!", "!"]),
        ("don't 'quote' don\u2019t", ["don't", "'", "quote", "'", "don't"]),
        ("bad<br /><br />film</P>", ["bad", "film"]),
        ("<a href=\"x y\" id='z'>link</a>", ["link"]),
        ("x<y and z>3", ["x", "<", "y", "and", "z", ">", "3"]),
        ("I <3 it", ["i", "<", "3", "it"]),
        ("这部电影good", ["这", "部", "电", "影", "good"]),
        ("コーヒーが好き。", ["コ", "ー", "ヒ", "ー", "が", "好", "き", "。"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("बहुत अच्छी", ["बहुत", "अच्छी"]),
        ("좋은 영화", ["좋은", "영화"]),
        ("Отличный STRAßE", ["отличный", "strasse"]),
        ("ＦＵＬＬ soft\u00adly", ["full", "softly"]),
        ("ok👍🏽👨\u200d👩\u200d👧", ["ok", "👍🏽", "👨\u200d👩\u200d👧"]),
        ("a\ud800b", ["a", "b"]),
    ],
)
def test_known_texts(text, forms):
    assert split_words(text).forms == forms


def test_offsets_count_code_points_of_the_original_text():
    words = split_words("👍 İz<br>ﬁne")
    assert (words.starts.tolist(), words.ends.tolist()) == ([0, 2, 8], [1, 4, 11])


@pytest.mark.parametrize("text", ["café naïve", "がぎぐ", "한국어 영화", "Ἀθῆναι"])
def test_composed_and_decomposed_letters_are_the_same_word(text):
    assert split_words(unicodedata.normalize("NFD", text)).forms == split_words(text).forms


@given(st.text())
def test_offsets_are_ordered_and_point_at_the_word(text):
    words = split_words(text)
    previous_end = 0
    for form, start, end in zip(words.forms, words.starts, words.ends, strict=True):
        assert previous_end <= start < end <= len(text)
        assert split_words(text[start:end]).forms == [form]
        assert form
        assert "\n" not in form
        previous_end = end


@given(st.text(st.characters(exclude_characters="<")))
def test_no_letter_or_digit_is_lost(text):
    words = split_words(text)
    covered = {i for span in zip(words.starts, words.ends, strict=True) for i in range(*span)}
    assert {i for i, char in enumerate(text) if char.isalnum()} <= covered


def assert_shortcut_agrees(text):
    quick, general = split_words(text), split_words(text + " 好")
    assert quick.forms == general.forms[:-1]
    assert quick.starts.tolist() == general.starts[:-1].tolist()
    assert quick.ends.tolist() == general.ends[:-1].tolist()


@given(st.text(st.characters(max_codepoint=0x2FF)) | st.text("aÉя1'\u2019\u2018<>/ _=\""))
def test_the_shortcut_agrees_with_the_full_rules(text):
    assert_shortcut_agrees(text)


def test_the_shortcut_agrees_on_every_character_that_it_takes():
    plain = [char for char in map(chr, range(0x3000)) if not len(PlainSplit(char).exceptions)]
    assert {"a", "é", "Я", "\u2019", "€"} <= set(plain)
    assert_shortcut_agrees(" ".join(f"{c} a{c}a {c}{c} .{c}. {c}'{c}" for c in plain))
