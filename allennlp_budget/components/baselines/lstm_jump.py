import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor
from torch.distributions import Categorical

from allennlp_budget.components.modules.fast_reader import FastReader
from allennlp_budget.schema.checks import checked_count


@Seq2SeqEncoder.register("lstm_jump")
class LstmJumpEncoder(FastReader):
    """LSTM-Jump (Yu, Lee and Le, 2017): read a few words, then choose how far to jump.

    Registered as a `Seq2SeqEncoder` with name "lstm_jump". A jump of 1 goes to the next word, and
    0 stops. Jumps are drawn in training, and learned by REINFORCE with a learned baseline;
    otherwise the likeliest is taken. A skipped word repeats the last state.

    # Parameters

    input_size : `int`
    hidden_size : `int`
    words_per_read : `int`
        R, the number of words between two jumps.
    max_jump : `int`
        K, the longest jump.
    max_jumps : `int`
        N, the number of jumps after which reading ends.
    """

    def __init__(
        self, input_size: int, hidden_size: int, words_per_read: int, max_jump: int, max_jumps: int
    ) -> None:
        super().__init__(input_size, hidden_size)
        self._words_per_read = checked_count(words_per_read, "words_per_read")
        self._max_jumps = checked_count(max_jumps, "max_jumps")
        self.lstm = torch.nn.LSTM(input_size, hidden_size, batch_first=True)
        self.policy = torch.nn.Linear(hidden_size, checked_count(max_jump, "max_jump") + 1)
        self.baseline = torch.nn.Linear(hidden_size, 1)

    def read_all(self, inputs: Tensor) -> Tensor:
        states: Tensor = self.lstm(inputs)[0]
        return states

    def read(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        batch, words = mask.shape
        lengths, rows = mask.sum(1), torch.arange(batch, device=mask.device).unsqueeze(1)
        steps = torch.arange(self._words_per_read, device=mask.device)
        trace = inputs.new_zeros(batch, self._max_jumps, 3)
        # Which of the states so far belongs to each word. The extra column takes what is past
        # a text's end.
        sources = lengths.new_full((batch, words + 1), -1)
        start, state, outputs = torch.zeros_like(lengths), None, []
        for turn in range(self._max_jumps + 1):
            # Shape: (batch, words_per_read)
            places = start.unsqueeze(1) + steps
            output, state = self.lstm(inputs[rows, places.clamp(max=words - 1)], state)
            outputs.append(output)
            sources[rows, places.masked_fill(places >= lengths.unsqueeze(1), words)] = (
                turn * self._words_per_read + steps
            )
            last = places[:, -1]
            has_more = last + 1 < lengths
            if turn == self._max_jumps or not has_more.any():
                break
            jump, decision = self._decide(output[:, -1])
            trace[:, turn] = decision * has_more.unsqueeze(1)
            start = torch.where(jump > 0, last + jump, lengths.maximum(last))
        sources = sources[:, :words]
        self._tally(sources >= 0, mask)
        return torch.cat(outputs, 1)[rows, sources.cummax(1).values], trace.flatten(1)

    def penalty(self, trace: Tensor, reward: Tensor) -> Tensor:
        log_probs, baselines, is_taken = trace.view(len(trace), -1, 3).unbind(2)
        advantages = (reward.unsqueeze(1) - baselines) * is_taken
        return (advantages.square() - advantages.detach() * log_probs).sum(1) / self._max_jumps

    def _decide(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """A jump for each text, and its log-probability, the expected reward and a 1."""
        logits = self.policy(state)
        if not self.training:
            return logits.argmax(1), logits.new_zeros(len(logits), 3)
        choices = Categorical(logits=logits, validate_args=False)
        jump = choices.sample()
        baseline = self.baseline(state.detach()).squeeze(1)
        return jump, torch.stack([choices.log_prob(jump), baseline, torch.ones_like(baseline)], 1)
