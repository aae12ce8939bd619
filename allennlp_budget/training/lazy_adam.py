import math
from typing import Any, Optional

import torch
from allennlp.training.optimizers import Optimizer, make_parameter_groups
from torch import Tensor


@Optimizer.register("lazy_adam")
class LazyAdam(Optimizer, torch.optim.Adam):
    """Adam, which of a table with a sparse gradient moves only the rows that the batch used.

    Registered as an `Optimizer` with name "lazy_adam". It is for an embedder with `sparse: true`.
    A step then takes time by the batch and not by the vocabulary. A rare word also moves a tenth as
    far as under "adam", whose momentum goes on pushing it for many steps after its one text.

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
            for table in group["params"]:
                if table.grad is not None and table.grad.is_sparse:
                    self._move_rows(table, table.grad.coalesce(), group)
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
        moved = table.index_select(0, rows).addcdiv_(mean, square.sqrt_() + group["eps"], value=-rate)
        table.index_copy_(0, rows, moved)
