import pytest
import torch

from allennlp_budget.training.linear_decay import LinearDecay


@pytest.mark.parametrize("steps", [100, 1000])
def test_a_steady_gradient_moves_a_parameter_by_its_reach(steps):
    with_reach, plain = (torch.nn.Parameter(torch.zeros(1)) for _ in range(2))
    optimizer = torch.optim.Adam([{"params": [with_reach], "reach": 5}, {"params": [plain]}], 0.01)
    scheduler = LinearDecay(optimizer, num_epochs=2, num_steps_per_epoch=steps // 2)
    with_reach.grad, plain.grad = -torch.ones(1), -torch.ones(1)
    for _ in range(steps):
        scheduler.step_batch()
        optimizer.step()
    assert with_reach.item() == pytest.approx(5, rel=0.02)
    assert plain.item() == pytest.approx(0.01 * steps / 2, rel=0.02)
