"""The torch models that predict by tables, against their own float logits."""

import numpy as np
import pytest
import torch

from allennlp_budget.components.models.cnn import BudgetedCnn
from allennlp_budget.components.models.torch_network import TorchNetwork
from allennlp_budget.components.modules.recurrence import _Recurrence, recurrence
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.schema.records import Record
from tests.export.test_networks import STACKED, TEXTS, untrained

ONE_WAY = {"type": "dense_lstm", "hidden_size": 4, "bidirectional": False}


@pytest.mark.parametrize(
    ("config", "keys"),
    [
        ("gated_dag", {}),
        ("gated_dag", {"hidden_size": 70}),
        ("cnn_dag", {}),
        ("cnn_vvd", {"filter_widths": [1, 2, 5]}),
        ("lstm_dag", {}),
        ("lstm_dag", {"encoder": ONE_WAY}),
    ],
)
def test_the_kernel_gives_torch_s_logits(config, keys):
    model = untrained(config, **keys)
    engine = model.engine()
    fragments = engine.read([Record((text,)) for text in TEXTS]).cut(engine.dials.fragmenter())
    assert isinstance(engine.parts.word_network, TableNetwork)
    wanted = TorchNetwork(model.classify_cut)(fragments)
    gaps = np.abs(engine.parts.word_network(fragments) - wanted)
    assert gaps.max() < 0.1 * wanted.std(0).min()
    assert gaps.mean() < 0.02 * wanted.std(0).min()


def test_what_the_kernel_lacks_runs_on_torch():
    class Doubled(BudgetedCnn):
        def logits_of(self, vectors, mask):
            return 2 * super().logits_of(vectors, mask)

    doubled = untrained("cnn_dag")
    doubled.__class__ = Doubled
    for model in doubled, untrained("lstm_dag", encoder=STACKED), untrained("bcn_dag"):
        assert isinstance(model.word_network(), TorchNetwork)


def test_a_negative_keep_flips_the_state():
    keep, add = torch.tensor([[0.5, 0.5, -0.5], [1.0, 2.0, 0.0]]).view(2, 3, 1, 1)
    assert recurrence(keep, add).flatten().tolist() == [1, 2.5, -1.25]
    assert recurrence(keep, add, is_backward=True).flatten().tolist() == [2, 2, 0]


@pytest.mark.parametrize("is_backward", [False, True])
@pytest.mark.parametrize("words", [1, 4])
def test_the_recurrence_s_gradients_are_the_numerical_ones(is_backward, words):
    keep, add = (torch.randn(words, 2, 3, dtype=torch.float64, requires_grad=True) for _ in "ka")
    assert torch.autograd.gradcheck(_Recurrence.apply, (keep, add, is_backward))
