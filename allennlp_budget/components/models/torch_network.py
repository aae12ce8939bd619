"""The two ways in which a torch model predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.core.tables.weights import TableWeights
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class TorchNetwork:
    classify: Callable[[Fragments], torch.Tensor]

    def __call__(self, fragments: Fragments) -> Logits:
        with torch.inference_mode():
            return self.classify(fragments).float().cpu().contiguous().numpy()

    def use_threads(self, count: int) -> int:
        torch.set_num_threads(count)
        return 1


class LazyTableNetwork(TableNetwork):
    """Rounds the model's weights at the first prediction. Most epochs of training make none."""

    def __init__(self, rounded_weights: Callable[[], TableWeights], unknown_row: int) -> None:
        self._rounded_weights = rounded_weights
        self._unknown_row = unknown_row

    @cached_property
    def weights(self) -> TableWeights:  # type: ignore[override]
        return self._rounded_weights()
