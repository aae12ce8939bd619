import pytest
import torch

from allennlp_budget.components.modules.dense_lstm import DenseLstmEncoder
from benchmarks.stock import stock_lstm


@pytest.mark.parametrize("bidirectional", [True, False])
def test_it_equals_the_packed_lstm_at_every_real_word(bidirectional):
    torch.manual_seed(0)
    ours = DenseLstmEncoder(5, 7, bidirectional)
    inputs = torch.randn(4, 9, 5)
    mask = torch.arange(9) < torch.tensor([[3], [9], [1], [6]])
    assert ours(inputs, mask).size(2) == ours.get_output_dim()
    torch.testing.assert_close(ours(inputs, mask)[mask], stock_lstm(ours)(inputs, mask)[mask])
