import pytest
import torch

from allennlp_budget.training.lazy_adam import LazyAdam


@pytest.mark.parametrize("is_sparse", [True, False])
def test_it_moves_a_table_as_sparse_adam_does_and_the_rest_as_adam_does(is_sparse):
    def layers(is_sparse=True):
        torch.manual_seed(0)
        return torch.nn.Sequential(
            torch.nn.Embedding(9, 3, sparse=is_sparse), torch.nn.Linear(3, 1)
        )

    ours, theirs = layers(is_sparse), layers()
    optimizers = {
        ours: [LazyAdam(list(ours.named_parameters()), [(["^0"], {"lazy": True})], lr=0.1)],
        theirs: [
            torch.optim.SparseAdam(list(theirs[0].parameters()), lr=0.1),
            torch.optim.Adam(theirs[1].parameters(), lr=0.1),
        ],
    }
    for words in [1, 1, 2], [3], [2, 4], [3, 1]:
        for model, own in optimizers.items():
            model.zero_grad()
            model(torch.tensor(words)).square().sum().backward()
            for optimizer in own:
                optimizer.step()
    for found, wanted, first in zip(
        *(e.parameters() for e in (ours, theirs, layers())), strict=True
    ):
        assert torch.allclose(found, wanted, atol=1e-6)
        assert not torch.allclose(found, first)
