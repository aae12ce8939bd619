"""The optimizer behind AllenNLP's "huggingface_adamw", which transformers 4.50 removed."""

from collections.abc import Callable
from typing import Any

import torch


class AdamW(torch.optim.Optimizer):
    """Unlike torch's, it adds `eps` before the bias correction, can leave that correction out, and
    decays the weights after the step. Its state has the old names, so old checkpoints resume."""

    def __init__(self, params: Any, **settings: Any) -> None:
        super().__init__(params, settings)

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        loss = None if closure is None else torch.enable_grad()(closure)()
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._move(weights, weights.grad, group)
        return loss

    def _move(self, weights: torch.Tensor, gradient: torch.Tensor, group: dict[str, Any]) -> None:
        state, (first, second), rate = self.state[weights], group["betas"], group["lr"]
        if not state:
            state |= {key: torch.zeros_like(weights) for key in ("exp_avg", "exp_avg_sq")}
        state["step"] = steps = state.get("step", 0) + 1
        mean = state["exp_avg"].lerp_(gradient, 1 - first)
        square = state["exp_avg_sq"].lerp_(gradient.square(), 1 - second)
        correction = (1 - second**steps) ** 0.5 / (1 - first**steps) if group["correct_bias"] else 1
        weights -= rate * correction * mean / (square.sqrt() + group["eps"])
        weights *= 1 - rate * group["weight_decay"]
