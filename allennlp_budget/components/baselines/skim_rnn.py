import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor
from torch.nn.functional import logsigmoid

from allennlp_budget.components.modules.fast_reader import FastReader
from allennlp_budget.schema.checks import checked_fraction

_LEAST_TEMPERATURE = 0.5


@Seq2SeqEncoder.register("skim_rnn")
class SkimRnnEncoder(FastReader):
    """Skim-RNN (Seo et al., 2018): at each word, a gate picks a full LSTM cell or a small one.

    Registered as a `Seq2SeqEncoder` with name "skim_rnn". The small cell rewrites only the first
    dimensions of the state. Training mixes the two by a Gumbel-softmax draw; otherwise the gate's
    likelier choice is taken.

    # Parameters

    input_size : `int`
    hidden_size : `int`
    skim_size : `int`
        d', the size of the small cell.
    skim_weight : `float`, optional (default = `0.01`)
        γ, the weight in the loss of a text's mean -log P(skim).
    cooling : `float`, optional (default = `0.0001`)
        After n calls in training, the draw's temperature is exp(-cooling · n), or at least 0.5.
    target : `float`, optional
        The share of the words to read in full. If given, γ is `skim_weight` times how far a
        batch's share lies above it, so that one weight suits texts of any kind and length.
    """

    calls: Tensor

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        skim_size: int,
        skim_weight: float = 0.01,
        cooling: float = 1e-4,
        target: Optional[float] = None,
    ) -> None:
        super().__init__(input_size, hidden_size)
        if not (0 < skim_size < hidden_size and skim_weight >= 0 and cooling >= 0):
            raise ConfigurationError(
                f"skim_size must be from 1 to {hidden_size - 1}, and skim_weight and cooling at "
                f"least 0, not {skim_size}, {skim_weight} and {cooling}"
            )
        self._skim_size = skim_size
        self._skim_weight = skim_weight
        self._cooling = cooling
        self._target = None if target is None else checked_fraction(target, "target")
        self.full_cell = torch.nn.LSTMCell(input_size, hidden_size)
        # The small cell sees the whole state. The last output is the gate's log-odds of skimming.
        self.small_from_input = torch.nn.Linear(input_size, 4 * skim_size + 1)
        self.small_from_state = torch.nn.Linear(hidden_size, 4 * skim_size + 1, bias=False)
        self.register_buffer("calls", torch.tensor(0))

    @contextmanager
    def reading_all(self) -> Iterator[None]:
        """Afterwards the small cell is a copy of the full one's first units. A random one would
        spoil the state, and teach the gate never to skim."""
        with super().reading_all():
            yield
        cell, units = self.full_cell, torch.arange(self._skim_size)
        # Torch has the gates as write, keep, new, show; the small cell has new first.
        rows = torch.cat([gate * self._hidden_size + units for gate in (2, 0, 1, 3)])
        with torch.no_grad():
            self.small_from_input.weight[:-1] = cell.weight_ih[rows]
            self.small_from_input.bias[:-1] = (cell.bias_ih + cell.bias_hh)[rows]
            self.small_from_state.weight[:-1] = cell.weight_hh[rows]

    def read_all(self, inputs: Tensor) -> Tensor:
        """The full cell's weights, on torch's fused kernel."""
        start = [inputs.new_zeros(1, len(inputs), self._hidden_size)] * 2
        weights: list[Tensor] = list(self.full_cell.parameters())
        return torch.lstm(inputs, start, weights, True, 1, 0.0, self.training, False, True)[0]

    def read(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        # Autocast would give the two cells' states different types, and steps this small gain
        # nothing from it.
        with torch.autocast(inputs.device.type, enabled=False):
            return self._read(inputs.to(self.small_from_input.weight.dtype), mask)

    def _read(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        # Shape: (words, batch, dim)
        steps = inputs.transpose(0, 1)
        noises = torch.rand(*steps.shape[:2], 1, device=steps.device).logit(eps=1e-6)
        temperature = max(_LEAST_TEMPERATURE, math.exp(-self._cooling * int(self.calls)))
        self.calls += int(self.training)

        state = memory = steps.new_zeros(len(inputs), self._hidden_size)
        states, odds = [], []
        for word, projected, noise in zip(steps, self.small_from_input(steps), noises, strict=True):
            small = torch.addmm(projected, state, self.small_from_state.weight.T)
            small, log_odds = small[:, :-1], small[:, -1:]
            skim_state, skim_memory = self._skimmed(small, state, memory)
            if self.training:
                # The difference of two Gumbel draws is a logistic one.
                share = ((log_odds + noise) / temperature).sigmoid()
                state, memory = self.full_cell(word, (state, memory))
                skim_state, skim_memory = (
                    state.lerp(skim_state, share),
                    memory.lerp(skim_memory, share),
                )
            elif len(rows := (log_odds[:, 0] <= 0).nonzero()[:, 0]):
                full = self.full_cell(word[rows], (state[rows], memory[rows]))
                skim_state[rows], skim_memory[rows] = full
            state, memory = skim_state, skim_memory
            states.append(state)
            odds.append(log_odds)

        # Shape: (batch, words)
        all_odds = torch.cat(odds, dim=1)
        self._tally(all_odds <= 0, mask)
        reluctance = -(logsigmoid(all_odds) * mask).sum(1) / mask.sum(1)
        if self._target is not None:
            share = ((all_odds <= 0) & mask).sum() / mask.sum()
            reluctance = reluctance * (share - self._target).clamp(min=0)
        return torch.stack(states, dim=1), reluctance.unsqueeze(1)

    def penalty(self, trace: Tensor, reward: Tensor) -> Tensor:
        return self._skim_weight * trace[:, 0]

    def _skimmed(self, small: Tensor, state: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        size = self._skim_size
        write, keep, show = small[:, size:].sigmoid().chunk(3, 1)
        new_memory = torch.addcmul(keep * memory[:, :size], write, small[:, :size].tanh())
        return (
            torch.cat([show * new_memory.tanh(), state[:, size:]], dim=1),
            torch.cat([new_memory, memory[:, size:]], dim=1),
        )
