import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor

from allennlp_budget.components.modules.reversal import reordered, reversal


@Seq2SeqEncoder.register("dense_lstm")
class DenseLstmEncoder(Seq2SeqEncoder):
    """A one-layer LSTM that runs on padded batches, and so on torch's fused CPU kernel.

    Registered as a `Seq2SeqEncoder` with name "dense_lstm". At each real word its output equals
    that of AllenNLP's "lstm", which packs its input and misses that kernel. The output at padding
    is finite but meaningless.

    # Parameters

    input_size : `int`
    hidden_size : `int`
        The size of each direction.
    bidirectional : `bool`, optional (default = `True`)
    """

    def __init__(self, input_size: int, hidden_size: int, bidirectional: bool = True) -> None:
        super().__init__()
        self.forward_lstm = torch.nn.LSTM(input_size, hidden_size)
        self.backward_lstm = torch.nn.LSTM(input_size, hidden_size) if bidirectional else None

    def get_input_dim(self) -> int:
        return self.forward_lstm.input_size

    def get_output_dim(self) -> int:
        return self.forward_lstm.hidden_size * (2 if self.is_bidirectional() else 1)

    def is_bidirectional(self) -> bool:
        return self.backward_lstm is not None

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        # Shape: (words, batch, input_size)
        steps = inputs.transpose(0, 1).contiguous()
        outputs: Tensor = self.forward_lstm(steps)[0]
        if self.backward_lstm is not None:
            order = reversal(mask)
            backward = self.backward_lstm(reordered(steps, order))[0]
            outputs = torch.cat([outputs, reordered(backward, order)], dim=2)
        return outputs.transpose(0, 1)
