import pytest
import torch

from allennlp_budget.components.baselines.lstm_jump import LstmJumpEncoder
from allennlp_budget.components.baselines.rcnn import RcnnEncoder
from allennlp_budget.components.baselines.skim_rnn import SkimRnnEncoder


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def mask_of(*lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)


@pytest.mark.parametrize(
    ("jump", "read"), [(0, [0, 1]), (1, [0, 1, 2, 3, 4, 5]), (3, [0, 1, 4, 5, 8])]
)
def test_lstm_jump_is_an_lstm_over_the_words_it_lands_on(jump, read):
    encoder = LstmJumpEncoder(3, 4, words_per_read=2, max_jump=3, max_jumps=2).eval()
    encoder.policy.bias.data[jump] = 100
    inputs = torch.randn(2, 9, 3)
    states = encoder(inputs, mask_of(9, 1))[0]
    torch.testing.assert_close(states[read], encoder.lstm(inputs[0, read])[0])
    assert all(torch.equal(states[i], states[i - 1]) for i in set(range(9)) - set(read))
    assert encoder.share_read(reset=True) == (len(read) + 1) / 10


def test_lstm_jump_learns_the_jump_that_is_rewarded():
    encoder = LstmJumpEncoder(1, 4, words_per_read=1, max_jump=4, max_jumps=1)
    optimizer = torch.optim.Adam(encoder.parameters(), lr=0.1)
    inputs, mask = torch.ones(32, 6, 1), mask_of(*[6] * 32)

    def lands_on_word_3(states):
        return (states[:, 3] != states[:, 2]).any(1)

    for _ in range(40):
        states, trace = encoder.read(inputs, mask)
        optimizer.zero_grad()
        encoder.penalty(trace, 2.0 * lands_on_word_3(states) - 1).mean().backward()
        optimizer.step()
    assert lands_on_word_3(encoder.eval()(inputs, mask)).all()


@pytest.mark.parametrize("training", [True, False])
def test_skim_rnn_reads_with_an_lstm_and_skims_only_the_first_dimensions(training):
    encoder = SkimRnnEncoder(2, 4, skim_size=1).train(training)
    encoder.small_from_input.weight.data[-1] = torch.tensor([1000.0, 0])
    inputs = torch.tensor([[[-1, 0.3], [-1, 0.8], [1, 0.5]]])
    [states] = encoder(inputs, mask_of(3))
    expected, _ = encoder.full_cell(inputs[:, 1], encoder.full_cell(inputs[:, 0]))
    torch.testing.assert_close(states[1], expected[0])
    assert (states[2] == states[1]).tolist() == [False, True, True, True]
    assert encoder.share_read(reset=True) == 2 / 3


def test_skim_rnns_penalty_is_gamma_times_the_mean_surprise_at_skimming():
    encoder = SkimRnnEncoder(1, 2, skim_size=1, skim_weight=0.5)
    encoder.small_from_state.weight.data[-1] = 0
    encoder.small_from_input.weight.data[-1], encoder.small_from_input.bias.data[-1] = 1, 0
    chances = torch.tensor([[0.5, 0.25], [0.1, 0.9]])
    _, trace = encoder.read(chances.logit().unsqueeze(2), mask_of(2, 1))
    assert encoder.penalty(trace, None).tolist() == pytest.approx([0.51986, 1.15129], abs=1e-4)


def test_with_a_target_only_reading_past_it_costs():
    def penalty(target):
        encoder = SkimRnnEncoder(1, 2, skim_size=1, skim_weight=1, target=target)
        encoder.small_from_state.weight.data[-1] = 0
        encoder.small_from_input.weight.data[-1], encoder.small_from_input.bias.data[-1] = 1, 0
        chances = torch.tensor([[0.25, 0.25, 0.25, 0.9]])
        return encoder.penalty(encoder.read(chances.logit().unsqueeze(2), mask_of(4))[1], None)

    assert penalty(0.5).item() == pytest.approx(0.25 * penalty(None).item())
    assert penalty(0.8).item() == 0


def test_skim_rnn_warms_up_as_its_full_cell_and_its_small_cell_starts_from_that():
    encoder, inputs = SkimRnnEncoder(3, 4, skim_size=2).eval(), torch.randn(2, 5, 3)
    with encoder.reading_all():
        plain = encoder(inputs, mask_of(5, 5))
    encoder.small_from_input.bias.data[-1] = -1000
    torch.testing.assert_close(encoder(inputs, mask_of(5, 5)), plain)
    encoder.small_from_input.bias.data[-1] = 1000
    torch.testing.assert_close(encoder(inputs, mask_of(5, 5))[:, 0, :2], plain[:, 0, :2])


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    "make", [lambda: SkimRnnEncoder(3, 4, 2), lambda: RcnnEncoder(3, 4, 2, bidirectional=True)]
)
def test_a_cell_that_steps_in_python_runs_under_autocast(make, training):
    encoder, inputs = make().train(training), torch.randn(4, 5, 3)
    torch.manual_seed(1)
    wanted = encoder(inputs, mask_of(5, 5, 5, 5))
    torch.manual_seed(1)
    with torch.autocast("cpu"):
        found = encoder(inputs, mask_of(5, 5, 5, 5))
    torch.testing.assert_close(found.float(), wanted, atol=0.05, rtol=0)
