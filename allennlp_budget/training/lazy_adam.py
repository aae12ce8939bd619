import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Optional

import torch
from allennlp.modules import Embedding
from allennlp.training.optimizers import Optimizer, make_parameter_groups
from torch import Tensor

from allennlp_budget.training import workers
from allennlp_budget.training.trainers import has_lazy_vectors


@Optimizer.register("lazy_adam")
class LazyAdam(Optimizer, torch.optim.Adam):
    """Adam, which moves only those rows of a table that the batch used.

    Registered as an `Optimizer` with name "lazy_adam". The tables are the parameter groups that say
    `lazy: true`. A rare word then moves a tenth as far as under "adam", whose momentum goes on
    pushing it for many steps after its one text, and so learns that text by heart.

    # Parameters

    parameter_groups : `list`, optional
    lr : `float`, optional (default = `0.001`)
    """

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
        lr: float = 0.001,
    ) -> None:
        super().__init__(params=make_parameter_groups(model_parameters, parameter_groups), lr=lr)
        for group in self.param_groups:
            group["fused"] = None  # Under mixed precision, a fused step would do the unscaling.

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for table in group["params"] if group.get("lazy") else ():
                if table.grad is not None:
                    gradient = table.grad if table.grad.is_sparse else table.grad.to_sparse(1)
                    self._move_rows(table, gradient.coalesce(), group)
                    table.grad = None
        super().step()

    def _move_rows(self, table: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[table]
        if not state:
            state["step"] = torch.zeros(())
            state["exp_avg"] = torch.zeros_like(table)
            state["exp_avg_sq"] = torch.zeros_like(table)
        state["step"] += 1
        rows, values = gradient.indices()[0], gradient.values()
        beta_1, beta_2 = group["betas"]
        mean = state["exp_avg"].index_select(0, rows).lerp_(values, 1 - beta_1)
        square = state["exp_avg_sq"].index_select(0, rows).lerp_(values.square(), 1 - beta_2)
        state["exp_avg"].index_copy_(0, rows, mean)
        state["exp_avg_sq"].index_copy_(0, rows, square)
        steps = float(state["step"])
        rate = group["lr"] * math.sqrt(1 - beta_2**steps) / (1 - beta_1**steps)
        moved = table.index_select(0, rows).addcdiv_(
            mean, square.sqrt_() + group["eps"], value=-rate
        )
        table.index_copy_(0, rows, moved)


@contextmanager
def sparse_gradients(model: torch.nn.Module, trainer: dict[str, Any]) -> Iterator[None]:
    """Let a step take time by the batch and not by the vocabulary, if this trainer can.

    Neither clipping nor DDP takes sparse gradients.
    """
    embedder = getattr(model, "embedder", None)
    clips = trainer.get("grad_norm") or trainer.get("grad_clipping")
    if type(embedder) is not Embedding or not has_lazy_vectors(trainer) or clips:
        yield
        return
    usual = embedder.sparse
    embedder.sparse = workers.count() == 1
    try:
        yield
    finally:
        embedder.sparse = usual
