import numpy as np
import pytest
from scipy.stats import binom

from allennlp_budget.evaluation.promises.bounds import upper_drop


@pytest.mark.parametrize("texts", [20, 100, 700, 5000])
def test_the_bound_on_a_drop_fails_in_at_most_5_percent_of_all_outcomes(texts):
    counts = np.arange(min(texts, 450) + 1)
    lost, won = (each.ravel() for each in np.meshgrid(counts, counts))
    lost, won = lost[lost + won <= texts], won[lost + won <= texts]
    order = (bounds := upper_drop(lost, won, texts)).argsort()
    lost, won, bounds, worst = lost[order], won[order], bounds[order], 0
    most = min(0.45, 300 / texts)
    for wins in 0, *np.geomspace(0.1 / texts, most, 8):
        for losses in np.geomspace(max(wins, 1 / texts), most, 14):
            fails = bounds.searchsorted(losses - wins)
            chances = binom.pmf(counts, texts, wins)[won[:fails]]
            chances *= binom.pmf(lost[:fails], texts - won[:fails], losses / (1 - wins))
            worst = max(worst, chances.sum())
    assert 0.04 < worst <= 0.05


def test_with_nothing_lost_or_won_it_is_the_rule_of_three():
    assert upper_drop(0, 0, 600) == pytest.approx(1 - 0.05 ** (1 / 600))
