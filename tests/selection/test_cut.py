import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.selection.budget import Budget
from allennlp_budget.selection.cut import cut, spans
from allennlp_budget.text.words import split_words

scores = st.lists(st.integers(-3, 3), max_size=80).map(lambda each: np.array(each, np.float32))
fractions = st.floats(0, 1, exclude_min=True)


@given(scores, fractions, st.integers(1, 100))
def test_the_cut_keeps_the_best_words_in_order_and_ties_go_to_the_earlier(scores, fraction, cap):
    budget = Budget(fraction, cap)
    best_first = sorted(range(len(scores)), key=lambda i: (-scores[i], i))
    assert cut(scores, budget).tolist() == sorted(best_first[: budget.count(len(scores))])


@given(scores, fractions, fractions)
def test_a_larger_budget_only_adds_words(scores, one, other):
    small, large = (cut(scores, Budget(fraction)) for fraction in sorted([one, other]))
    assert set(small) <= set(large)
    assert bool(len(small)) == bool(len(scores))


def test_nan_is_the_worst_score():
    assert cut(np.array([np.nan, -np.inf, 0], np.float32), Budget(2 / 3)).tolist() == [1, 2]


def test_spans_join_consecutive_words():
    words = split_words("Not good, but  a fine cast")
    assert spans(words, np.array([0, 1, 3, 4, 6])) == [[0, 8], [10, 16], [22, 26]]
    assert spans(words, np.array([], np.int64)) == []


@given(st.lists(st.booleans(), max_size=30))
def test_spans_hold_exactly_the_kept_words(flags):
    text = " ".join(f"w{i}" for i in range(len(flags)))
    kept = np.flatnonzero(flags)
    found = [w for start, end in spans(split_words(text), kept) for w in text[start:end].split()]
    assert found == [f"w{i}" for i in kept]
