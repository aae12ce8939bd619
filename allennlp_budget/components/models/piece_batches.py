"""Running a transformer on many texts at once, with the answers that it gives each alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.core.pieces import Encoding, Inputs, Pieces
from allennlp_budget.errors import InputError

# The most padded pieces in a call, and what one more call costs, in pieces.
_ON_CPU, _ON_GPU = (1024, 32), (2**15, 4096)
_IN_TRAINING = 4096, 256  # Each call then makes a gradient for the whole table of pieces.

_PROBES = "A good film, if a little too long for us.", "No", "a b", "b a", "", "", "b a", "a b"
_GAP = 1e-4

Batches = Iterable[tuple[NDArray[np.int64], Inputs]]


class ReadsPieces(Protocol):
    pieces: Pieces

    @property
    def transformer(self) -> Any:
        """The Hugging Face model."""

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        """From three of (batch, pieces) to (batch, outputs)."""


def run_in_batches(
    model: ReadsPieces, network: Callable[..., Tensor], encodings: Sequence[Encoding]
) -> Tensor:
    """`network` takes what `logits_of` takes, and gives a row for each example."""
    return _run(model, network, batches_for(model, encodings))


def mean_state(states: Tensor, mask: Tensor) -> Tensor:
    """Pool (batch, pieces, dim) into (batch, dim), at length 1."""
    total = (states * mask.unsqueeze(2)).sum(1)
    return total * (total.square().sum(1, True) + 1e-9).rsqrt()


def batches_for(model: ReadsPieces, encodings: Sequence[Encoding]) -> Batches:
    on_cpu = _IN_TRAINING if model.transformer.training else _ON_CPU
    sizes = _ON_GPU if model.transformer.device.type == "cuda" else on_cpu
    return model.pieces.batches(encodings, *sizes)


def safely_padded(model: ReadsPieces) -> Pieces:
    """Its pieces, padded in the first way under which a batch's answers are those of single texts.

    Some models read their padding, or find a text's end by it. The last way is to pad nothing.
    """
    transformer, was_training = model.transformer, model.transformer.training
    encodings, kind = model.pieces.encode(_PROBES, truncate=True), type(transformer).__name__

    def logits(pieces: Pieces, most_pieces: int) -> Tensor:
        return _run(model, model.logits_of, pieces.batches(encodings, most_pieces, 2**31)).float()

    try:
        with torch.no_grad():
            transformer.eval()
            alone = logits(model.pieces, 1)
            for pads, pads_left in (True, False), (True, True), (False, False):
                pieces = replace(model.pieces, pads=pads, pads_left=pads_left)
                if (logits(pieces, 2**31) - alone).abs().max() <= _GAP * (1 + alone.abs().max()):
                    return pieces
    except (TypeError, ValueError, IndexError, AssertionError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"this {kind} cannot classify a batch of texts: {cause}") from None
    finally:
        transformer.train(was_training)
    raise InputError(f"this {kind} answers otherwise for a text in a batch than for it alone")


def _run(model: ReadsPieces, network: Callable[..., Tensor], batches: Batches) -> Tensor:
    device, order, outputs = model.transformer.device, [], []
    for rows, inputs in batches:
        order.append(rows)
        outputs.append(network(*(torch.from_numpy(each).to(device) for each in inputs.values())))
    return torch.cat(outputs)[torch.from_numpy(np.concatenate(order).argsort()).to(device)]
