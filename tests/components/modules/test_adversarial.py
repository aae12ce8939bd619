import torch

from allennlp_budget.components.modules.adversarial import adversarial_shift


def test_each_example_moves_the_same_distance_uphill():
    slope = torch.tensor([[3.0, 0], [0, 4], [0, -0.01], [0, 0]])
    lengths = torch.tensor([2, 0, 1, 1])
    shift = adversarial_shift(lambda vectors: (vectors * slope).sum(), torch.ones(4, 2), lengths, 2)
    torch.testing.assert_close(shift, torch.tensor([[1.2, 0], [0, 1.6], [0, -2], [0, 0]]))
