from typing import Any

import torch
from numpy.typing import NDArray


class StoredArray(torch.nn.Module):
    """An array that is saved with the weights. Unlike a buffer it may change its size, and it
    stays on the CPU, where the cut runs."""

    def __init__(self, array: NDArray[Any]) -> None:
        super().__init__()
        self.array = array

    def get_extra_state(self) -> torch.Tensor:
        return torch.from_numpy(self.array)

    def set_extra_state(self, state: torch.Tensor) -> None:
        self.array = state.cpu().numpy().copy()
