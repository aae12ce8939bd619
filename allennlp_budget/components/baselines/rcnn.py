import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor

from allennlp_budget.components.modules.reversal import reordered, reversal
from allennlp_budget.schema.checks import checked_count


@Seq2SeqEncoder.register("rcnn")
class RcnnEncoder(Seq2SeqEncoder):
    """The gated convolution of Lei et al. (2016), over bigrams that need not be adjacent.

    Registered as a `Seq2SeqEncoder` with name "rcnn". Its output joins those of all its layers.

    # Parameters

    input_size : `int`
    hidden_size : `int`
        The size of each layer and direction.
    num_layers : `int`, optional (default = `1`)
    bidirectional : `bool`, optional (default = `False`)
    """

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, bidirectional: bool = False
    ) -> None:
        super().__init__()
        self._input_size = input_size
        self._directions = 2 if bidirectional else 1
        self._width = self._directions * checked_count(hidden_size, "hidden_size")
        sizes = [input_size] + [self._width] * (checked_count(num_layers, "num_layers") - 1)
        self.layers = torch.nn.ModuleList(
            RcnnLayer(size, hidden_size, self._directions) for size in sizes
        )

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return self._width * len(self.layers)

    def is_bidirectional(self) -> bool:
        return self._directions == 2

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if not inputs.size(1):
            return inputs.new_zeros(len(inputs), 0, self.get_output_dim())
        # Shape: (words, batch, dim)
        steps, order, outputs = inputs.transpose(0, 1), reversal(mask), []
        for layer in self.layers:
            if self.is_bidirectional():
                forward, backward = layer(torch.stack([steps, reordered(steps, order)]))
                steps = torch.cat([forward, reordered(backward, order)], dim=2)
            else:
                steps = layer(steps.unsqueeze(0))[0]
            outputs.append(steps)
        return torch.cat(outputs, dim=2).transpose(0, 1)


class RcnnLayer(torch.nn.Module):
    """All directions of one layer, which share each step's few calls.

    g   = sigmoid(W x + U h + b)
    c1' = g c1 + (1 - g) W1 x
    c2' = g c2 + (1 - g) (c1 + W2 x)
    h'  = tanh(c2' + b')
    """

    def __init__(self, input_size: int, hidden_size: int, directions: int) -> None:
        super().__init__()

        def weight(rows: int, columns: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.randn(directions, rows, columns) / rows**0.5)

        self.input_weight = weight(input_size, 3 * hidden_size)  # W, W1 and W2
        self.state_weight = weight(hidden_size, hidden_size)
        self.gate_bias = torch.nn.Parameter(torch.zeros(directions, 1, hidden_size))
        self.output_bias = torch.nn.Parameter(torch.zeros(directions, 1, hidden_size))

    def forward(self, steps: Tensor) -> Tensor:
        # Shape: (words, directions, batch, hidden) each
        gates, firsts, seconds = torch.einsum("dwbi,dih->wdbh", steps, self.input_weight).chunk(
            3, 3
        )
        first = second = state = torch.zeros_like(gates[0])
        states = []
        for gate, new_first, new_second in zip(
            gates + self.gate_bias, firsts, seconds, strict=True
        ):
            kept = torch.baddbmm(gate, state, self.state_weight).sigmoid()
            first, second = new_first.lerp(first, kept), (first + new_second).lerp(second, kept)
            state = (second + self.output_bias).tanh()
            states.append(state)
        return torch.stack(states, dim=1)
