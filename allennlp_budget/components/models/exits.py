"""The exits of an archive in format version 2: linear heads on some layers' mean states."""

import threading
from contextlib import ExitStack
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.components.models.piece_batches import ReadsPieces, mean_state, run_in_batches
from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.exits import Exits
from allennlp_budget.schema.tasks.task import Logits


def exits_of(model: ReadsPieces, depths: list[int], heads: NDArray[Any]) -> Exits:
    """`heads` is (exits, dim + 1, labels), and the last row of each is its bias."""
    count = model.transformer.config.num_hidden_layers
    [layers] = (
        module
        for module in model.transformer.modules()
        if isinstance(module, torch.nn.ModuleList) and len(module) == count
    )
    in_use = threading.Lock()  # The hooks would hear another thread's call too.

    def of_batch(piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        states: list[Tensor] = []

        def note(_: object, __: object, output: Any) -> None:
            states.append(output if isinstance(output, Tensor) else output[0])

        with in_use, ExitStack() as hooks:
            for depth in depths:
                hooks.enter_context(layers[depth - 1].register_forward_hook(note))
            logits = model.logits_of(piece_ids, mask, type_ids)
        early = [
            mean_state(state, mask) @ head[:-1] + head[-1]
            for state, head in zip(states, logits.new_tensor(heads), strict=True)
        ]
        return torch.stack([*early, logits], dim=1)

    @torch.inference_mode()
    def logits_by_depth(fragments: Fragments) -> Logits:
        return run_in_batches(model, of_batch, fragments.encodings).float().cpu().numpy()

    return Exits([*depths, count], logits_by_depth)
