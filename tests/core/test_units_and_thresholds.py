import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import CutRule
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.threshold import quantiles_of
from tests.core.one_text import cut

WHOLE_UNITS = CutRule(whole_units=True)
fractions = st.floats(0.01, 1)
words = st.lists(st.tuples(st.sampled_from([-np.inf, -1, 0, 1, 2]), st.booleans()), max_size=30)


def arrays(drawn):
    scores = np.array([score for score, _ in drawn], np.float32)
    return scores, np.array([is_first for _, is_first in drawn], np.int64).cumsum()


def test_the_best_unit_is_whole_and_the_next_fills_the_budget():
    scores, units = np.array([1, 5, 2, 0, 9, 3], np.float32), np.array([0, 0, 0, 1, 1, 2])
    assert cut(scores, Budget(0.5), units).tolist() == [1, 3, 4]
    assert cut(scores, Budget(0.3), units, WHOLE_UNITS).tolist() == [0, 1, 2, 3, 4]
    assert cut(scores, Budget(0.3, max_words=4), units, WHOLE_UNITS).tolist() == [1, 2, 3, 4]


@given(words, fractions, fractions)
def test_units_honour_the_budget_split_at_most_one_unit_and_nest(drawn, one, other):
    scores, units = arrays(drawn)
    small, large = (cut(scores, Budget(each), units) for each in sorted([one, other]))
    assert len(small) == Budget(min(one, other)).count(len(scores))
    assert len(set(units[small]) & set(np.delete(units, small))) <= 1
    assert set(small) <= set(large)


@given(words, fractions)
def test_the_papers_rule_keeps_each_unit_that_has_a_chosen_word(drawn, fraction):
    scores, units = arrays(drawn)
    touched = np.isin(units, units[cut(scores, Budget(fraction))])
    kept = cut(scores, Budget(fraction), units, WHOLE_UNITS)
    assert kept.tolist() == np.flatnonzero(touched).tolist()


def by_threshold(texts, fraction, cut_name="threshold"):
    budget, rule = Cutting(cut_name).at(Budget(fraction), quantiles_of(np.concatenate(texts)))
    return [cut(scores, budget, rule=rule).tolist() for scores in texts]


@pytest.mark.parametrize("levels", [1, 2, 1000])
@pytest.mark.parametrize("fraction", [0.2, 0.55, 1])
def test_a_threshold_meets_the_budget_on_average_however_many_scores_tie(levels, fraction):
    generator = np.random.default_rng(0)
    texts = [generator.integers(levels, size=n).astype(np.float32) for n in range(20, 120)]
    share = sum(map(len, by_threshold(texts, fraction))) / sum(map(len, texts))
    assert share == pytest.approx(fraction, abs=0.005)


def test_a_threshold_spends_words_where_the_scores_are_and_leaves_no_text_empty():
    texts = [np.array(scores, np.float32) for scores in ([9, 8, 7, 6], [1, 2, 0, 0], [])]
    assert by_threshold(texts, 0.5) == [[0, 1, 2, 3], [1], []]


def test_the_positive_cut_is_the_selectors_own_choice_up_to_the_budget():
    texts = [np.array([0, 3, -1, 1], np.float32), np.zeros(2, np.float32)]
    assert by_threshold(texts, 1, "positive") == [[1, 3], [0]]
    assert by_threshold(texts, 0.25, "positive") == [[1], [0]]
