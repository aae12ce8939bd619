from collections.abc import Callable
from dataclasses import dataclass

import torch

from allennlp_budget.core.batch import Fragments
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
