import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.window import most_that_fit

WORD_PIECES = st.lists(st.integers(1, 3) | st.integers(1, 90), min_size=1, max_size=80)


@given(st.lists(WORD_PIECES, min_size=1, max_size=4), st.integers(8, 64))
def test_it_finds_the_most_words_that_fit(examples, window):
    totals = [2 + np.cumsum([0, *each, window]) for each in examples]
    found = most_that_fit(
        np.array([len(each) - 1 for each in totals]),
        np.array([each[-1] for each in totals]),
        window,
        lambda rows, words: np.array([totals[r][w] for r, w in zip(rows, words, strict=True)]),
    )
    assert found.tolist() == [max(1, (each <= window).sum() - 1) for each in totals]
