"""Each classifier's `logits_of` as an ONNX graph.

They are written out and not traced, so that an LSTM is one kernel that knows the lengths, and
whatever depends on a word alone is done once, in its row of the table.
"""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from torch import Tensor

from allennlp_budget.components.models.attention_lstm import BudgetedAttentionLstm
from allennlp_budget.components.models.bcn import BudgetedBcn
from allennlp_budget.components.models.cnn import BudgetedCnn
from allennlp_budget.components.models.lstm import BudgetedLstm
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.errors import InputError
from allennlp_budget.export.graph import Graph, Value
from allennlp_budget.export.layers import (
    attended,
    batch_first,
    extreme,
    lstm,
    masked,
    mean,
    padding,
)


@torch.no_grad()
def graph_of(model: WordModel, rows: WordIds, graph: Graph) -> onnx.ModelProto:
    """Fill an empty graph. It then knows the model's `rows`, and numbers them from 0."""
    build = _NETWORKS.get(type(model))
    if build is None:
        raise InputError(
            f"export covers BCN, LSTM, CNN and transformers, not this {type(model).__name__}"
        )
    return graph.finished(build(graph, model, model.embed(torch.from_numpy(rows))))


def _bcn(graph: Graph, model: BudgetedBcn, table: Tensor) -> Value:
    op, network, ruled_out = graph.op, model.network, padding(graph)
    graph.properties["attends"] = "true"
    encoded = lstm(graph, network._encoder, graph.embedded(network._pre_encode_feedforward(table)))

    # Shape: (batch, words, encoder dim)
    rows = batch_first(graph, encoded)
    affinity = op("MatMul", rows, op("Transpose", rows, perm=[0, 2, 1]))
    weights = op("Softmax", masked(graph, affinity, ruled_out), axis=2)
    context = batch_first(graph, op("MatMul", weights, rows))
    joined = op("Concat", encoded, op("Sub", encoded, context), op("Mul", encoded, context), axis=2)
    states = lstm(graph, network._integrator, joined)

    salience = graph.linear(states, network._self_attentive_pooling_projection)
    extremes = (extreme(graph, kind, states, ruled_out) for kind in ("Max", "Min"))
    sums = mean(graph, states, ruled_out), attended(graph, states, salience, ruled_out)
    hidden = op("Concat", *extremes, *sums, axis=1)
    maxout = network._output_layer
    for layer, pool_size in zip(maxout._linear_layers, maxout._pool_sizes, strict=True):
        pools = op("Reshape", graph.linear(hidden, layer), [0, -1, pool_size])
        hidden = op("ReduceMax", pools, [2], keepdims=0)
    return hidden


def _lstm(graph: Graph, model: BudgetedLstm, table: Tensor) -> Value:
    states, ruled_out = lstm(graph, model.encoder, graph.embedded(table)), padding(graph)
    pools = extreme(graph, "Max", states, ruled_out), mean(graph, states, ruled_out)
    return graph.linear(graph.op("Concat", *pools, axis=1), model.output_layer)


def _attention_lstm(graph: Graph, model: Any, table: Tensor) -> Value:
    states = lstm(graph, model.encoder, graph.embedded(table))
    hidden = graph.op("Tanh", graph.linear(states, model.salience[0]))
    salience = graph.linear(hidden, model.salience[2])
    return graph.linear(attended(graph, states, salience, padding(graph)), model.head[1])


def _cnn(graph: Graph, model: Any, table: Tensor) -> Value:
    op, margins, features = graph.op, [model._margin] * 2, []
    # Shape: (batch, dim, words)
    vectors = op("Transpose", graph.embedded(table), perm=[1, 2, 0])
    for layer in model.encoder._convolution_layers:
        filters = graph.weights(layer.weight, input_axes=[1, 2])
        responses = op("Conv", vectors, filters, layer.bias, pads=margins)
        if graph.is_padded:
            gain = torch.tensor(sum(margins) - layer.kernel_size[0] + 1, dtype=torch.int32)
            ruled_out = padding(graph, op("Shape", responses, start=2), op("Add", "lengths", gain))
            responses = masked(graph, responses, ruled_out)
        features.append(op("ReduceMax", responses, [2], keepdims=0))
    hidden = op("Relu", op("Concat", *features, axis=1))
    if model.with_bag:
        counts = op("Unsqueeze", op("Cast", "lengths", to=onnx.TensorProto.FLOAT), [1])
        bag = op("Div", op("ReduceSum", vectors, [2], keepdims=0), op("Sqrt", counts))
        hidden = op("Concat", hidden, bag, axis=1)
    return graph.linear(hidden, model.output_layer)


_NETWORKS: dict[type, Callable[[Graph, Any, Tensor], Value]] = {
    BudgetedBcn: _bcn,
    BudgetedLstm: _lstm,
    BudgetedAttentionLstm: _attention_lstm,
    BudgetedCnn: _cnn,
}
