import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core import choosing
from allennlp_budget.core import cut as batched
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.threshold import Threshold
from allennlp_budget.core.words import split_words
from tests.core.one_text import cut, spans

scores = st.lists(st.integers(-3, 3) | st.floats(width=32, allow_nan=False), max_size=80).map(
    lambda each: np.array(each, np.float32)
)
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


@given(
    st.lists(scores, max_size=6),
    fractions,
    st.sampled_from([None, 1, 3]),
    st.booleans(),
    st.booleans(),
)
def test_a_text_is_cut_alike_in_any_batch(texts, fraction, unit_size, whole_units, by_threshold):
    def units(parts):
        return unit_size and Packed.of([np.arange(len(each)) // unit_size for each in parts]).values

    budget = Budget(fraction, 20)
    rule = batched.CutRule(Threshold(0, 0.5) if by_threshold else None, whole_units)
    packed = Packed.of(texts)
    kept = batched.cut(packed, budget, units(texts), rule)
    assert [
        (own - start).tolist() for own, start in zip(kept.split(), packed.starts, strict=True)
    ] == [cut(each, budget, units([each]), rule).tolist() for each in texts]


def test_a_long_text_among_very_many_short_ones():
    texts = [np.arange(70_000, dtype=np.float32)] + [np.array([1, 2], np.float32)] * 40_000
    kept = batched.cut(Packed.of(texts), Budget(0.5, 2))
    assert kept.values.tolist() == [69_998, 69_999, *range(70_001, 150_000, 2)]


def test_a_span_never_joins_two_texts():
    words, kept = split_words("a b c d"), Packed(np.arange(4), np.array([1, 0, 3, 0]))
    assert choosing.spans(words.offsets, kept.values, kept.lengths) == [[[0, 1]], [], [[2, 7]], []]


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
