from collections.abc import Iterator
from contextlib import contextmanager

from allennlp.modules import Seq2SeqEncoder
from allennlp.nn.util import dist_reduce_sum
from torch import Tensor


class FastReader(Seq2SeqEncoder):
    """A left-to-right encoder that decides for itself which words to spend time on.

    Its decisions need a loss of their own, which only the model "budget_lstm" adds.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self._input_size = input_size
        self._hidden_size = hidden_size
        self._words_read = self._words = 0
        self.is_skipping = True

    @contextmanager
    def reading_all(self) -> Iterator[None]:
        """As a plain LSTM. Decisions cannot be learned from a state that means nothing yet."""
        self.is_skipping = False
        try:
            yield
        finally:
            self.is_skipping = True

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return self._hidden_size

    def is_bidirectional(self) -> bool:
        return False

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if self.is_skipping:
            return self.read(inputs, mask)[0]
        self._tally(mask, mask)
        return self.read_all(inputs)

    def read_all(self, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def read(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The states, and a (batch, n) trace of the decisions for `penalty`."""
        raise NotImplementedError

    def penalty(self, trace: Tensor, reward: Tensor) -> Tensor:
        """Each text's part of the loss, given how good its answer was."""
        raise NotImplementedError

    def share_read(self, reset: bool) -> float:
        """The share of its input that got the full cell."""
        read, words = self._words_read, self._words
        if reset:
            read, words = dist_reduce_sum(read), dist_reduce_sum(words)
            self._words_read = self._words = 0
        return read / max(1, words)

    def _tally(self, is_read: Tensor, mask: Tensor) -> None:
        self._words_read += int((is_read & mask).sum())
        self._words += int(mask.sum())
