import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.vocabulary import VocabularyOrder

RESERVED = [-np.inf, -np.inf]


@given(st.lists(st.integers(-2, 2), min_size=1), st.integers(1, 60))
def test_a_size_keeps_the_best_words_and_ties_go_to_the_earlier_row(scores, size):
    table = np.array(RESERVED + scores, np.float32)
    known = np.flatnonzero(VocabularyOrder.by(table).knows(np.arange(len(table)), size))
    assert set(known) == set(sorted(range(2, len(table)), key=lambda row: -table[row])[:size])


def test_a_cut_word_is_unknown_and_selected_last_but_still_counted():
    vocabulary = VocabularyOrder.by(np.array([*RESERVED, 3, 2, 1], np.float32))
    selector = Ranking(np.array([*RESERVED, 1, 2, 9], np.float32))

    def fragment(fraction, size):
        reading = Fragmenter(selector, Budget(fraction), vocabulary, size, unknown_row=1)
        return [each.tolist() for each in reading.fragments([np.array([4, 2, 3, 4])])[0]]

    assert fragment(0.5, None) == [[0, 3], [4, 4]]
    assert fragment(0.5, 2) == [[1, 2], [2, 3]]
    assert fragment(0.75, 2) == [[0, 1, 2], [1, 2, 3]]
