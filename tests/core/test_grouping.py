import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.grouping import group_by_length, group_for_loop


@given(st.lists(st.integers(0, 10_000)))
def test_each_fragment_is_in_one_batch_whose_first_is_its_longest(lengths):
    batches = group_by_length(np.array(lengths, np.int64))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(lengths[batch[0]] == max(lengths[i] for i in batch) for batch in batches)


def test_short_fragments_are_not_padded_to_a_long_one():
    long, *short = group_by_length(np.array([10] * 20 + [2000] + [11] * 20))
    assert 20 in long
    assert len(long) <= 2
    assert len(short) == 1


def test_a_python_loop_gets_a_bucket_of_long_texts_as_one_batch():
    lengths = np.arange(600, 760, 5)
    assert len(group_by_length(lengths)) > 4
    assert len(group_for_loop(lengths)) == 1
