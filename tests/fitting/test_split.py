import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.errors import InputError
from allennlp_budget.fitting.split import parts_given, split
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification

LABELS = Classification([])


def numbered(count, labels="ab"):
    return [Record((f"text {n}",), labels[n % len(labels)]) for n in range(count)]


def test_a_tenth_is_held_out_by_the_seed_whatever_the_order():
    records = numbered(5000)
    train, valid = split(LABELS, records, seed=1)
    assert len(valid) == pytest.approx(500, abs=60)
    assert split(LABELS, records[::-1], seed=1) == (train, valid) != split(LABELS, records, seed=2)


def test_a_text_keeps_its_side_as_the_data_grows():
    records = numbered(30_000)
    _, first = split(LABELS, records[:2000], seed=13)
    train, later = split(LABELS, records, seed=13)
    assert {each.texts for each in first} <= {each.texts for each in later}
    assert len(later) == pytest.approx(3000, abs=150)
    assert len(train) + len(later) == len(records)


def test_the_validation_texts_show_how_often_a_label_is_new():
    tail = [Record((f"rare {n}",), f"label {n}") for n in range(400)]
    train, valid = split(LABELS, numbered(1600) + tail, seed=0)
    known = {each.label for each in train}
    share = sum(each.label not in known for each in valid) / len(valid)
    assert share == pytest.approx(0.2, abs=0.07)


@pytest.mark.parametrize("seed", range(20))
def test_a_stock_text_trains_and_has_its_share_of_the_validation_rows(seed):
    stock = [Record(("[deleted]",), label) for label in "aaab" * 150]
    train, valid = split(LABELS, numbered(3400) + stock, seed)
    assert train.count(stock[0]) == 405
    assert (valid.count(stock[0]), valid.count(stock[-1])) == (45, 15)


@given(
    st.lists(
        st.tuples(st.integers(0, 40), st.sampled_from(["t{}", "T {}!"]), st.sampled_from("abc")),
        min_size=1,
    ).filter(lambda drawn: all([each[0] for each in drawn].count(n) < 10 for n, *_ in drawn))
)
def test_of_a_few_texts_no_row_is_lost_no_copy_crosses_and_every_label_trains(drawn):
    records = [Record((form.format(n),), label, n) for n, form, label in drawn]
    train, valid = split(LABELS, records, seed=0)
    assert sorted(map(repr, train + valid)) == sorted(map(repr, records))
    assert not {record.id for record in train} & {record.id for record in valid}
    assert {record.label for record in train} == {label for *_, label in drawn}


def test_validation_texts_that_copy_the_training_texts_are_refused():
    records = numbered(100)
    copies = [Record((each.texts[0].upper(),), each.label) for each in records]
    with pytest.raises(InputError, match="training saw 90 of these 100 texts"):
        parts_given(records[:90], copies)
    assert parts_given(records[:70], copies).valid == copies
