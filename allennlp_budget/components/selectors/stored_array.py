from typing import Any

import torch
from numpy.typing import NDArray


class StoredArray(torch.nn.Module):
    """An array that is saved with the weights. Unlike a buffer it may change its size, and it
    stays on the CPU, where the cut runs. An `optional` one is empty in an older archive."""

    def __init__(self, array: NDArray[Any], optional: bool = False) -> None:
        super().__init__()
        self.array, self._is_optional = array, optional

    def get_extra_state(self) -> torch.Tensor:
        return torch.from_numpy(self.array)

    def set_extra_state(self, state: torch.Tensor) -> None:
        self.array = state.cpu().numpy().copy()

    def _load_from_state_dict(self, state: Any, prefix: str, *args: Any) -> None:
        if self._is_optional:
            state.setdefault(f"{prefix}_extra_state", torch.from_numpy(self.array.ravel()[:0]))
        super()._load_from_state_dict(state, prefix, *args)
