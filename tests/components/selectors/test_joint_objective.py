import copy

import pytest
import torch
from allennlp.modules import Embedding

from allennlp_budget.components.modules.scoring_network import ScoringNetwork
from allennlp_budget.components.selectors.joint_objective import JointObjective


@pytest.fixture
def objective(archive):
    torch.manual_seed(0)
    network = ScoringNetwork(Embedding(4, vocab=archive.model.vocab))
    return JointObjective(copy.deepcopy(archive.model), network, 0.0, 0.0, target=0.3)


def step(objective, word_ids):
    tokens = {"tokens": {"tokens": word_ids}}
    return objective(tokens=tokens, label=torch.zeros(len(word_ids), dtype=torch.long))["loss"]


def test_one_loss_trains_both_the_selector_and_the_classifier(objective):
    objective.selector.unit.bias.data.fill_(-2)  # Under the target, so that there is no penalty.
    step(objective, torch.arange(2, 42).view(2, 20)).backward()
    assert objective.sparsity == 0
    assert all(parameter.grad.abs().sum() > 0 for parameter in objective.parameters())


def test_sparsity_rises_while_too_many_words_are_selected_and_falls_to_zero_after(objective):
    history = []
    for bias in 2, 2, -9, -9, -9, -9, -9:
        objective.selector.unit.bias.data.fill_(bias)
        step(objective, torch.arange(2, 42).view(2, 20))
        history.append(objective.sparsity.item())
    assert 0 < history[0] < history[1] > history[2] > history[-1] == 0


@pytest.mark.parametrize("word_ids", [[[], []], [[5, 6], [0, 0]]])
def test_empty_texts_and_empty_draws_have_a_finite_gradient(objective, word_ids):
    objective.selector.unit.bias.data.fill_(-200)
    step(objective, torch.tensor(word_ids, dtype=torch.long)).backward()
    assert all(p.grad.isfinite().all() for p in objective.parameters() if p.grad is not None)
