from hashlib import blake2b

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.fingerprints import SeenTexts, fingerprint
from allennlp_budget.core.hidden_words import hidden_form


@pytest.mark.parametrize(
    "copy",
    [
        "I CAN'T TOP UP MY CAFÉ CARD",
        "  i cant top-up my café card!!\n",
        "I can\u2019t top up my cafe\u0301 card\u2026",
        "<p>I can&#39;t top&nbsp;up my café card.</p>",
    ],
)
def test_a_copy_may_differ_in_case_spacing_punctuation_and_markup(copy):
    assert fingerprint([copy]) == fingerprint(["I can't top up my café card."])


def test_other_texts_differ():
    texts = (
        ["a b"],
        ["b a"],
        ["a", "b"],
        ["ab", ""],
        ["a b 1"],
        [":)"],
        [":("],
        ["\U0001f600"],
        [""],
    )
    assert len(set(map(fingerprint, texts))) == len(texts)


@given(st.lists(st.integers(0, 2**64 - 1)))
def test_every_seen_text_is_known(fingerprints):
    assert SeenTexts.of(fingerprints).has(fingerprints).all()


def test_a_new_text_is_seldom_taken_for_a_seen_one():
    fingerprints = [fingerprint([f"text {number}"]) for number in range(21_000)]
    assert SeenTexts.of(fingerprints[:1000]).has(fingerprints).sum() == 1000
    assert not SeenTexts.of([]).has(fingerprints).any()


def test_the_hashes_that_models_store_never_change():
    assert fingerprint(["A dull film."]) == int.from_bytes(
        blake2b(b"adullfilm", digest_size=8).digest(), "big"
    )
    state = 0xCBF29CE484222325
    for char in "hunter":
        state = (state ^ ord(char)) * 0x9E3779B97F4A7C15 % 2**64
    stirred = (state ^ state >> 32) * 0x9E3779B97F4A7C15 % 2**64
    assert hidden_form("hunter") == f"<rare:{stirred >> 36:07x}>"
