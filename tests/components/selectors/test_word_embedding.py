import itertools

import numpy as np
import pytest
import torch
from allennlp.models import load_archive

from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.components.selectors.joint_objective import expected_penalty
from allennlp_budget.core.packed import Packed
from tests.commands import CONFIGS, allennlp
from tests.corpus import FILLER, SIGNAL_WORDS, planted


def test_the_penalty_is_the_expectation_of_the_papers_phi():
    probs = [0.9, 0.2, 0.6]
    expected = 0
    for z in itertools.product([0, 1], repeat=3):
        chance = np.prod([p if kept else 1 - p for p, kept in zip(probs, z, strict=True)])
        expected += chance * (0.3 * sum(z) + 2 * (abs(z[1] - z[0]) + abs(z[2] - z[1])))
    padded, mask = torch.tensor([[*probs, 0.5]]), torch.tensor([[True, True, True, False]])
    assert expected_penalty(padded, mask, 0.3, 2).item() == pytest.approx(expected)


def test_it_ranks_the_planted_words_first(archive):
    order = np.argsort(-archive.model.dials().scorers["we"].table)[: len(SIGNAL_WORDS)]
    assert {archive.model.vocab.get_token_from_index(row) for row in order} == SIGNAL_WORDS


def test_it_beats_the_controls_at_a_tenth_of_the_words(archive):
    records = planted(300, seed=2)

    def accuracy(selector):
        predictor = BudgetPredictor(archive.model, None, budget=0.1, selector=selector)
        outputs = predictor.predict_batch_json(records)
        return np.mean([o["label"] == r["label"] for o, r in zip(outputs, records, strict=True)])

    assert accuracy("we") > 0.98
    assert max(accuracy("first"), accuracy("random")) < 0.75


@pytest.fixture
def filler_probs(tmp_path, tiny_data):
    """Train with some of the selector's keys changed. Gives P(selected) for common fillers."""

    def train(**keys):
        overrides = tiny_data | {f"model.selectors.we.{key}": value for key, value in keys.items()}
        overrides |= {"selector_trainer.num_epochs": 8, "trainer.num_epochs": 1}
        allennlp("train", CONFIGS / "lstm_dag.jsonnet", "-fs", tmp_path / "run", "-o", overrides)
        model = load_archive(tmp_path / "run").model
        scores = model.dials().scorers["we"].score(Packed.of([model.lexicon.look_up(FILLER[:20])]))
        return 1 / (1 + np.exp(-scores))

    return train


def test_both_terms_of_the_penalty_shape_the_ranking(filler_probs):
    free = filler_probs(target=0.3, continuity=0, sparsity=0)
    sparse = filler_probs(target=0.3, continuity=0, sparsity=0.1)
    assert sparse.max() < free.min()
    # From a start below a half, the fewest changes come from dropping more.
    assert filler_probs(target=0.3, continuity=0.1, sparsity=0).max() < free.min()
