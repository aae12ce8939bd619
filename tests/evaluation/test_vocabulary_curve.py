import pytest

from allennlp_budget.evaluation.vocabulary_curve import VocabularyCurve


def test_auc_on_an_even_grid():
    # Two decades, of mean heights 0.5 and 0.7, under a full accuracy of 0.8.
    assert VocabularyCurve({10: 0.4, 100: 0.6}, 1000, 0.8).auc() == pytest.approx(1.2 / 1.6)


def test_auc_weighs_each_step_by_its_width_in_logarithms():
    # One doubling of mean height 0.3, then three of mean height 0.7.
    assert VocabularyCurve({4: 0.4, 2: 0.2}, 32, 1.0).auc() == pytest.approx((0.3 + 2.1) / 4)


def test_sizes_past_the_vocabulary_add_nothing():
    assert VocabularyCurve({10: 0.4, 100: 0.8, 9999: 0.8}, 100, 0.8).auc() == pytest.approx(0.75)
    assert VocabularyCurve({9999: 0.8}, 100, 0.8).auc() == 1


def test_vocab_at_counts_points_and_takes_the_smallest_size():
    curve = VocabularyCurve({10: 0.5, 20: 0.85, 40: 0.84, 80: 0.87, 160: 0.89}, 500, 0.9)
    assert [curve.vocab_at(lost) for lost in (5, 3, 0.5)] == [20, 80, 500]
