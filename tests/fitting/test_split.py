from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.fitting.split import split
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.regression import Regression

LABELS = Classification([])


def test_a_sorted_skewed_file_gives_each_class_its_share_whatever_its_order():
    labels = ["a"] * 900 + ["b"] * 100 + ["rare"]
    records = [Record((f"text {n}",), label) for n, label in enumerate(labels)]
    train, valid = split(LABELS, records, seed=1)
    assert Counter(record.label for record in valid) == {"a": 90, "b": 10}
    assert split(LABELS, records[::-1], seed=1) == (train, valid) != split(LABELS, records, seed=2)


def test_a_regressions_validation_texts_span_its_range():
    _, valid = split(
        Regression(["value"]), [Record((f"t{n}",), {"value": n}) for n in range(100)], seed=0
    )
    assert sorted(record.label["value"] // 10 for record in valid) == list(range(10))


def test_a_large_corpus_holds_out_a_fixed_number():
    _, valid = split(LABELS, [Record((f"t{n}",), "ab"[n % 2]) for n in range(30_000)], seed=0)
    assert len(valid) == pytest.approx(2000, abs=2)


@given(
    st.lists(
        st.tuples(st.integers(0, 40), st.sampled_from(["t{}", "T {}!"]), st.sampled_from("abc")),
        min_size=1,
    )
)
def test_no_row_is_lost_no_copy_crosses_and_every_label_trains(drawn):
    records = [Record((form.format(n),), label, n) for n, form, label in drawn]
    train, valid = split(LABELS, records, seed=0)
    assert sorted(map(repr, train + valid)) == sorted(map(repr, records))
    assert not {record.id for record in train} & {record.id for record in valid}
    assert {record.label for record in train} == {label for *_, label in drawn}
