import numpy as np
import torch

from allennlp_budget.components.baselines.rcnn import RcnnEncoder


def by_the_equations(layer, direction, words):
    w, w1, w2 = np.split(layer.input_weight[direction].numpy(), 3, axis=1)
    u, b = layer.state_weight[direction].numpy(), layer.gate_bias[direction, 0].numpy()
    h = c1 = c2 = np.zeros(len(u))
    states = []
    for x in words:
        g = 1 / (1 + np.exp(-(x @ w + h @ u + b)))
        c1, c2 = g * c1 + (1 - g) * (x @ w1), g * c2 + (1 - g) * (c1 + x @ w2)
        h = np.tanh(c2 + layer.output_bias[direction, 0].numpy())
        states.append(h)
    return np.array(states)


def test_both_layers_and_directions_follow_the_cells_equations_despite_padding():
    torch.manual_seed(0)
    encoder = RcnnEncoder(3, 2, num_layers=2, bidirectional=True).requires_grad_(False)
    for parameter in encoder.parameters():
        parameter.normal_()
    inputs, lengths = torch.randn(2, 5, 3), [5, 3]
    outputs = encoder(inputs, torch.arange(5) < torch.tensor(lengths).unsqueeze(1))
    for row, length in enumerate(lengths):
        layers = [inputs[row, :length].numpy()]
        for layer in encoder.layers:
            backward = by_the_equations(layer, 1, layers[-1][::-1])[::-1]
            layers.append(np.hstack([by_the_equations(layer, 0, layers[-1]), backward]))
        np.testing.assert_allclose(outputs[row, :length], np.hstack(layers[1:]), atol=1e-5)
