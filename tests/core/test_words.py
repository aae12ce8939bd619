import hashlib
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import assume, given
from hypothesis import strategies as st

from allennlp_budget.core.words import normal_form, split_words
from scripts.unicode_tables import TARGET, has_sources
from tests.core import fuzz, oracle

CHARACTERS = list(map(chr, range(sys.maxunicode + 1)))
ANY = st.characters() | st.sampled_from(fuzz.NOTABLE)
PARTS = st.sampled_from([each for group in fuzz.GROUPS for each in group])
with_oracle = pytest.mark.skipif(not has_sources(), reason="the oracle has other Unicode data")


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
        ("က ကာ ကား", ["က", "ကာ", "ကား"]),
        ("ស្រឡាញ់", ["ស្រ", "ឡា", "ញ់"]),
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
    assert words.offsets.tolist() == [[0, 1], [2, 4], [8, 11]]


@pytest.mark.parametrize("text", ["café naïve", "がぎぐ", "한국어 영화", "Ἀθῆναι"])
def test_composed_and_decomposed_letters_are_the_same_word(text):
    assert split_words(unicodedata.normalize("NFD", text)).forms == split_words(text).forms


@given(st.text())
def test_offsets_are_ordered_and_point_at_the_word(text):
    words = split_words(text)
    previous_end = 0
    for form, (start, end) in zip(words.forms, words.offsets, strict=True):
        assert previous_end <= start < end <= len(text)
        assert split_words(text[start:end]).forms == [form]
        assert form
        assert "\n" not in form
        previous_end = end


@given(st.text(st.characters(exclude_characters="<")))
def test_no_letter_or_digit_is_lost(text):
    assume(oracle.decoded(text)[0] == text)  # The letters of "&nbsp;" stand for a space.
    words = split_words(text)
    covered = {i for span in words.offsets for i in range(*span)}
    assert {i for i, char in enumerate(text) if char.isalnum()} <= covered


def test_a_model_of_the_first_rules_keeps_them():
    assert split_words("က ကာ ကား", rules=1).forms == ["က"] * 3


@pytest.mark.parametrize("decomposition", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("spellings", "form"),
    [
        ("kırık KIRIK Kırık kirik KİRİK", "kirik"),
        ("idare İDARE IDARE İdare i\u0307dare İ\u0307DARE", "idare"),
        ("ışığı IŞIĞI", "işiği"),
        ("í Í ı\u0301 i\u0307\u0301", "í"),  # Lithuanian keeps the dot under an accent.
        ("į\u0303 Į\u0303 į\u0307\u0303", "į\u0303"),
        ("żal ŻAL", "żal"),
        ("straße STRASSE STRAẞE", "strasse"),
        ("οδός ΟΔΌΣ", "οδόσ"),
    ],
)
def test_a_word_has_one_form_in_any_case(spellings, form, decomposition):
    text = unicodedata.normalize(decomposition, spellings)
    assert split_words(text).forms == [form] * len(text.split())


@with_oracle
def test_every_cased_letter_has_the_form_of_its_upper_and_its_lower_case():
    for char in CHARACTERS[:0x20000]:
        if char.upper() != char.lower():
            assert normal_form(char.upper()) == normal_form(char.lower()) == normal_form(char)


@pytest.mark.parametrize("rules", [1, 2])
def test_a_model_of_earlier_rules_keeps_the_dotless_i_apart(rules):
    forms = ["kırık", "kirik", "i\u0307dare"]
    assert split_words("kırık KIRIK İDARE", rules).forms == forms


def test_a_cluster_does_not_depend_on_the_word_before_it():
    """Otherwise a fragment without that word would split it in another way."""
    assert split_words("क्🏽क").forms == ["क्", "🏽", "क"]
    assert split_words("क्🏽क", rules=2).forms == ["क्", "🏽क"]


def test_no_mark_is_lost_after_any_kind_of_word():
    marks = [char for char in CHARACTERS if unicodedata.category(char)[0] == "M"]
    for base in "a好ကកกກあ!":
        words = split_words(" ".join(base + mark for mark in marks))
        assert np.diff(words.offsets).ravel().tolist() == [2] * len(marks)


@pytest.mark.parametrize("rules", [1, 2, 3])
def test_a_run_of_half_a_million_marks_is_put_in_order(rules):
    """Python's own normal form would take minutes."""
    [form] = split_words("a" + "\u0301\u0316" * 249_000, rules).forms
    assert form == "á" + "\u0316" * 249_000 + "\u0301" * 248_999


def test_splitting_asks_no_other_library_what_a_character_is():
    code = (
        "import sys; sys.modules['regex'] = sys.modules['html.entities'] = None; "
        "import unicodedata; vars(unicodedata).clear(); "
        "from allennlp_budget.core.words import split_words; "
        f"assert split_words({'ស្រ É &Eacute;'!a}).forms == {['ស្រ', 'é', 'é']!a}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_unicode_tables_are_those_that_stored_models_were_made_with():
    with np.load(TARGET) as tables:
        references = sorted(name for name in tables if name.startswith("reference_"))
        for names, digest in [
            (sorted(set(tables) - set(references)), "d7c27ef75156cea2"),
            (references, "43b0e1dac0a918b6"),
        ]:
            data = b"".join(tables[name].tobytes() for name in names)
            assert hashlib.sha256(data).hexdigest()[:16] == digest


@with_oracle
@given(st.lists(st.text(ANY) | st.lists(PARTS).map("".join), max_size=5), st.integers(1, 3))
def test_any_texts_split_as_the_regular_expression_does(texts, rules):
    fuzz.check_words(texts, rules)


@given(st.lists(PARTS).map("".join), st.randoms())
def test_a_fragment_splits_into_the_words_that_it_kept(text, draw):
    fuzz.check_fragment(text, 3, lambda: draw.random() < 0.7)


@with_oracle
def test_every_character_splits_so_alone_and_beside_each_kind_of_neighbour():
    """Of those that are unassigned or private, and of the ideographs, a few stand for the rest."""
    plain = regex.compile(r"[\p{Cn}\p{Co}\p{Han}]")
    chosen = [c for c in CHARACTERS if not plain.match(c) or ord(c) % 97 == 0]
    text = " ".join(f"{c} a{c}a'{c} 好{c}{c} 😀{c}\u200d{c} ក្{c}ក" for c in chosen)
    words = split_words(text)
    assert (words.forms, words.offsets.tolist()) == oracle.words(text, 3)
    alone = " ".join(CHARACTERS)
    for rules in 2, 3:
        assert split_words(alone, rules).forms == oracle.words(alone, rules)[0]


@with_oracle
def test_a_short_fuzz_of_all_the_loops():
    fuzz.run(300)
