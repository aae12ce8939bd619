"""An archive's transformer, which a policy can stop at an exit and later take further."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any, Protocol
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from allennlp_budget.components.models.exits import Exits, layers_of, states_in
from allennlp_budget.components.models.piece_batches import ReadsPieces, batches_for
from allennlp_budget.components.models.torch_network import TorchNetwork
from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.depth import Padded, States, through_layers
from allennlp_budget.core.pieces import Inputs
from allennlp_budget.schema.tasks.task import Logits

_IN_USE = threading.RLock()  # A call changes the layers for as long as it lasts.


class HasExits(ReadsPieces, Protocol):
    exits: Exits

    def classify_cut(self, fragments: Fragments) -> Tensor: ...


class _Reached(Exception):
    """Carries a layer's output out of the transformer's own loop."""


class TorchTransformer:
    def __init__(self, model: HasExits) -> None:
        self._model, self._whole = model, TorchNetwork(model.classify_cut)
        self.use_threads = self._whole.use_threads
        exits = model.exits.depths.array.tolist()
        self._layers = layers_of(model) if exits else []
        self.depths: Sequence[int] = [*exits, len(self._layers)] if exits else []

    def __call__(self, fragments: Fragments) -> Logits:
        with _IN_USE:
            return self._whole(fragments)

    def up_to(
        self, fragments: Fragments, depth: int | None, states: States | None = None
    ) -> tuple[Logits, States | None]:
        states = states if states and self._can_go_on else None
        run = partial(self._run, states.depth if states else 0, depth)
        return through_layers(batches_for(self._model, fragments.encodings), run, depth, states)

    def _run(
        self, done: int, depth: int | None, inputs: Inputs, earlier: Padded | None
    ) -> tuple[Logits, Padded | None]:
        output = self._output(done, depth, inputs, earlier)
        if depth is None:
            return output.float().cpu().numpy(), None
        states = states_in(output)
        mask = torch.from_numpy(inputs["mask"]).to(states.device)
        logits = self._model.exits.at(depth, states, mask)
        return logits.cpu().numpy(), states.cpu().numpy()

    def _output(self, done: int, depth: int | None, inputs: Inputs, earlier: Padded | None) -> Any:
        """The last layer's that runs, or the logits. The first `done` layers give `earlier`."""

        def stop(_: object, __: object, output: Any) -> None:
            raise _Reached(output)

        device = self._model.transformer.device
        with _IN_USE, torch.inference_mode(), ExitStack() as changes:
            if earlier is not None:
                given: Any = torch.from_numpy(earlier).to(device)
                if not isinstance(usual := self._first_output, Tensor):
                    given = given, *[None] * (len(usual) - 1)
                for layer in self._layers[:done]:
                    changes.enter_context(mock.patch.object(layer, "forward", return_value=given))
            if depth is not None:
                changes.enter_context(self._layers[depth - 1].register_forward_hook(stop))
            try:
                tensors = (torch.from_numpy(each).to(device) for each in inputs.values())
                return self._model.logits_of(*tensors)
            except _Reached as reached:
                return reached.args[0]

    @cached_property
    def _probe(self) -> Inputs:
        pieces = self._model.pieces
        return next(pieces.batches(pieces.encode(["a b c"] * pieces.sides), 1, 0))[1]

    @cached_property
    def _first_output(self) -> Any:
        return self._output(0, self.depths[0], self._probe, None)

    @cached_property
    def _can_go_on(self) -> bool:
        """Some layers hand on more than their states. Those are run again from the start."""
        wanted, _ = self._run(0, None, self._probe, None)
        earlier = states_in(self._first_output).cpu().numpy()
        with suppress(TypeError, AttributeError, IndexError, ValueError, RuntimeError):
            found, _ = self._run(self.depths[0], None, self._probe, earlier)
            return np.allclose(found, wanted, atol=1e-5)
        return False
