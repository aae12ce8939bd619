"""Table networks with random weights, and what they should answer, worked out in float64."""

import numpy as np
from scipy.special import expit

from allennlp_budget.core.packed import Packed
from allennlp_budget.core.tables.in_numpy import NumpyKernel
from allennlp_budget.core.tables.kernel import Kernel, paths
from allennlp_budget.core.tables.weights import Layer, TableWeights

UNKNOWN = 1
PARTS = {"bag": 1, "gated": 2, "lstm": 4}


def float_network(draw, kinds, rows=12, dim=5, outputs=3, sizes=(1, 7, 70)):
    """`draw` is a `random.Random`, whose numbers are the same in every Python."""

    def values(*shape, size=1.0):
        numbers = [size * (2 * draw.random() - 1) for _ in range(int(np.prod(shape)))]
        return np.float32(numbers).reshape(shape)

    vectors = values(rows, dim)
    vectors[UNKNOWN] = 0
    layers = []
    for kind in kinds:
        parts = PARTS.get(kind) or 1 + int(4 * draw.random())
        channels = outputs if kind == "bag" else sizes[int(len(sizes) * draw.random())]
        option = int(2 * draw.random()) + (parts // 2 if kind == "convolution" else 0)
        bias = values(parts, channels) * (kind != "bag")
        recurrent = (
            values(4, channels, channels, size=channels**-0.5) if kind == "lstm" else values(0)
        )
        layers.append(Layer(kind, values(parts, channels, dim), bias, option, recurrent))
    features = sum(each.feature_count for each in layers)
    return vectors, layers, values(outputs, features, size=(1 + features) ** -0.5), values(outputs)


def rounded_network(*args, **keys):
    return TableWeights.rounded(*float_network(*args, **keys))


def random_texts(draw, count, rows=12, longest=12):
    sizes = [int((longest + 1) * draw.random()) for _ in range(count)]
    return Packed.of([np.int64([rows * draw.random() for _ in range(size)]) for size in sizes])


def kernels(tables):
    return {path: Kernel(tables, path) for path in paths()} | {"numpy": NumpyKernel(tables)}


def float_logits(network, text):
    vectors, layers, weights, bias = network
    words = vectors[text if len(text) else [UNKNOWN]].astype(float)
    features, logits = [np.zeros(0)], bias.astype(float)
    for layer in layers:
        inputs = np.einsum("pcd,wd->wpc", layer.weights, words)
        if layer.kind == "bag":
            logits += inputs.sum(0)[0] / len(words) ** 0.5
        elif layer.kind == "convolution":
            padded = np.pad(inputs, [(layer.option, layer.option), (0, 0), (0, 0)])
            width = len(layer.weights)
            windows = range(len(padded) - width + 1)
            responses = [sum(padded[at + p, p] for p in range(width)) for at in windows]
            features.append(np.maximum(0, np.max(responses, 0) + layer.bias.sum(0)))
        else:
            states = list(_states(layer, (inputs + layer.bias)[:: -1 if layer.option else 1]))
            features += [np.max(states, 0), np.mean(states, 0)]
            features += states[-1:] if layer.kind == "gated" else []
    return logits + weights @ np.concatenate(features)


def _states(layer, inputs):
    state = cell = np.zeros(inputs.shape[2])
    for gates in inputs:
        if layer.kind == "gated":
            state = 31 / 32 * np.tanh(gates[0]) * state + np.tanh(gates[1])
        else:
            gates = gates + layer.recurrent @ state
            cell = expit(gates[1]) * cell + expit(gates[0]) * np.tanh(gates[2])
            state = expit(gates[3]) * np.tanh(cell)
        yield state
