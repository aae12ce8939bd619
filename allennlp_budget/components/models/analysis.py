"""How much a budget really reads, and how far that moves a text's representation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import torch
from allennlp.nn.util import dist_reduce_sum
from torch import Tensor
from torch.nn.functional import cosine_similarity

from allennlp_budget.core.lexicon import WordIds


def with_representation(
    model: torch.nn.Module, network: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    """`network`, with the input of its last linear layer joined to its output."""

    def joined(*sides: Tensor) -> Tensor:
        last: list[Tensor] = []

        def note(_: torch.nn.Module, inputs: tuple[Tensor, ...]) -> None:
            last[:] = inputs

        layers = [each for each in model.modules() if isinstance(each, torch.nn.Linear)]
        hooks = [layer.register_forward_pre_hook(note) for layer in layers]
        try:
            return torch.cat([network(*sides), last[0]], dim=1)
        finally:
            for hook in hooks:
                hook.remove()

    return joined


def cosine_distances(fragments: Tensor, wholes: Tensor) -> Tensor:
    return (1 - cosine_similarity(fragments, wholes)).clamp(min=0)


class Analysis:
    """The metrics `words_read@B` and `distance@B` (Parvez et al., section 4.2)."""

    def __init__(self) -> None:
        self._words_read: defaultdict[float, int] = defaultdict(int)
        self._distance: defaultdict[float, float] = defaultdict(float)
        self._words = self._examples = 0

    def add(
        self,
        texts: Sequence[WordIds],
        wholes: Tensor,
        by_budget: Mapping[float, tuple[Sequence[WordIds], Tensor]],
    ) -> None:
        """Take whole texts with their representations, and the same for each budget's fragments."""
        self._words += sum(map(len, texts))
        self._examples += len(wholes)
        for budget, (fragments, representations) in by_budget.items():
            self._words_read[budget] += sum(map(len, fragments))
            self._distance[budget] += cosine_distances(representations, wholes).sum().item()

    def join_workers(self, budgets: Sequence[float]) -> None:
        self._words, self._examples = map(dist_reduce_sum, (self._words, self._examples))
        for budget in budgets if self._examples else ():
            self._words_read[budget] = dist_reduce_sum(self._words_read[budget])
            self._distance[budget] = dist_reduce_sum(float(self._distance[budget]))

    def metrics(self) -> dict[str, float]:
        read = {f"words_read@{b}": n / max(1, self._words) for b, n in self._words_read.items()}
        return read | {f"distance@{b}": d / self._examples for b, d in self._distance.items()}
