"""Parts that the exported networks share. Word tensors are (words, batch, dim)."""

import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder
from onnx import TensorProto
from torch import Tensor

from allennlp_budget.components.modules.dense_lstm import DenseLstmEncoder
from allennlp_budget.errors import InputError
from allennlp_budget.export.graph import Graph, Value

_FAR = 1e30


def padding(graph: Graph, steps: Value | None = None, lengths: Value = "lengths") -> Value | None:
    """(batch, steps): 0 within each length, and past it a number that rules a score out."""
    if not graph.is_padded:
        return None
    steps = steps or graph.op("Shape", "word_ids", end=1)
    step = graph.op("Range", 0, graph.op("Squeeze", steps), 1)
    limits = graph.op("Unsqueeze", graph.op("Cast", lengths, to=TensorProto.INT64), [1])
    return graph.op("Where", graph.op("Less", step, limits), 0.0, -_FAR)


def masked(graph: Graph, scores: Value, ruled_out: Value | None) -> Value:
    """For scores as (batch, any, steps)."""
    return graph.op("Add", scores, graph.op("Unsqueeze", ruled_out, [1])) if ruled_out else scores


def batch_first(graph: Graph, states: Value) -> Value:
    return graph.op("Transpose", states, perm=[1, 0, 2])


def extreme(graph: Graph, kind: str, states: Value, ruled_out: Value | None) -> Value:
    """The "Max" or "Min" over the words, as (batch, dim)."""
    if ruled_out:
        column = graph.op("Unsqueeze", graph.op("Transpose", ruled_out), [2])
        states = graph.op("Add" if kind == "Max" else "Sub", states, column)
    return graph.op(f"Reduce{kind}", states, [0], keepdims=0)


def mean(graph: Graph, states: Value, ruled_out: Value | None) -> Value:
    if ruled_out:
        return _weighted(graph, states, graph.op("Unsqueeze", ruled_out, [1]))
    return graph.op("ReduceMean", states, [0], keepdims=0)


def attended(graph: Graph, states: Value, salience: Value, ruled_out: Value | None) -> Value:
    """`salience` is (words, batch, 1)."""
    scores = graph.op("Transpose", salience, perm=[1, 2, 0])
    return _weighted(graph, states, masked(graph, scores, ruled_out))


def _weighted(graph: Graph, states: Value, scores: Value) -> Value:
    """The sum of the states, weighted by the softmax of (batch, 1, words) of scores."""
    weights = graph.op("Softmax", scores, axis=2)
    return graph.op("Flatten", graph.op("MatMul", weights, batch_first(graph, states)))


def lstm(graph: Graph, encoder: torch.nn.Module, inputs: Value) -> Value:
    """The states past a text's length are zero."""
    for directions in _lstm_layers(encoder):
        weights, recurrent, *biases = (
            torch.stack([_in_onnx_order(each) for each in kind])
            for kind in zip(*directions, strict=True)
        )
        states = graph.op(
            "LSTM",
            inputs,
            graph.weights(weights, input_axes=[2]),
            graph.weights(recurrent, input_axes=[2]),
            torch.cat(biases, dim=1),
            "lengths",
            hidden_size=recurrent.size(2),
            direction="bidirectional" if len(directions) == 2 else "forward",
        )
        inputs = graph.op("Reshape", graph.op("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])
    return inputs


def _lstm_layers(encoder: torch.nn.Module) -> list[list[list[Tensor]]]:
    """Layer, direction, and then the input's and the state's weights and biases."""
    if type(encoder) is DenseLstmEncoder:
        directions = filter(None, [encoder.forward_lstm, encoder.backward_lstm])
        return [[list(each.parameters()) for each in directions]]
    if type(encoder) is LstmSeq2SeqEncoder and not encoder.stateful and encoder._module.bias:
        weights, width = list(encoder._module.all_weights), 1 + encoder.is_bidirectional()  # type: ignore[arg-type]
        return [weights[first : first + width] for first in range(0, len(weights), width)]
    raise InputError(
        f'export covers the encoders "dense_lstm" and "lstm", not this {type(encoder).__name__}'
    )


def _in_onnx_order(weights: Tensor) -> Tensor:
    input_gate, forget_gate, cell, output_gate = weights.chunk(4)
    return torch.cat([input_gate, output_gate, forget_gate, cell])
