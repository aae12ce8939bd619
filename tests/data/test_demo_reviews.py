import pytest

from allennlp_budget.data.demo_reviews import read_demo
from allennlp_budget.errors import InputError


def test_the_parts_are_balanced_and_share_no_review():
    parts = [read_demo(f"demo:{name}") for name in ("train", "validation", "test")]
    assert [len(part) for part in parts] == [20401, 2000, 2500]
    texts = ["".join(record["text"].lower().split()) for part in parts for record in part]
    assert len(set(texts)) == len(texts)
    for part in parts:
        assert 0.47 < sum(record["label"] == "pos" for record in part) / len(part) < 0.53


def test_an_unknown_part_is_named():
    with pytest.raises(InputError, match=r'no part "demo:dev"; use one of .*demo:validation'):
        read_demo("demo:dev")
