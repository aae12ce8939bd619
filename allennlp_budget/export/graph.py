"""Building an ONNX graph one operator at a time."""

from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Value = str
"""The name of a tensor in the graph."""

_OPSET, _IR_VERSION = 18, 8


class Graph:
    """Its inputs are `word_ids`, (words, batch), and `lengths`, (batch,)."""

    def __init__(self, is_padded: bool, int8_table: bool, int8_layers: bool) -> None:
        self.is_padded = is_padded
        """If not, all the texts of a batch have the same length."""
        self._int8_table = int8_table
        self._int8_layers = int8_layers
        self.properties: dict[str, str] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """An input is a `Value`, or else a constant: an array, a tensor, a number or a list."""
        name = next(self._names)
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def embedded(self, table: torch.Tensor) -> Value:
        """Look up the row of each of `word_ids`, which gives (words, batch, dim)."""
        if not self._int8_table:
            return self.op("Gather", table, "word_ids")
        # A scale for each row: rare words have far shorter vectors than common ones.
        steps, scales = _in_steps(table, input_axes=[1])
        return self._floats(
            self.op("Gather", steps, "word_ids"), self.op("Gather", scales, "word_ids")
        )

    def weights(self, weights: torch.Tensor, input_axes: list[int]) -> Value:
        """Store a layer's weights. In 8 bits, they have a scale for each output.

        They become floats again as the graph is loaded. Products in 8 bits would need a scale for
        their inputs too, and ONNX Runtime's LSTM takes that from the whole batch.
        """
        if not self._int8_layers:
            return self._constant(weights)
        return self._floats(*map(self._constant, _in_steps(weights, input_axes)))

    def linear(self, inputs: Value, layer: torch.nn.Linear) -> Value:
        outputs = self.op("MatMul", inputs, self.weights(layer.weight.T, input_axes=[0]))
        return outputs if layer.bias is None else self.op("Add", outputs, layer.bias)

    def finished(self, logits: Value) -> onnx.ModelProto:
        info = helper.make_tensor_value_info
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [logits], ["logits"])],
            "classifier",
            [
                info("word_ids", TensorProto.INT64, ["words", "batch"]),
                info("lengths", TensorProto.INT32, ["batch"]),
            ],
            [info("logits", TensorProto.FLOAT, ["batch", "outputs"])],
            self._constants,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )
        helper.set_model_props(model, self.properties)
        return model

    def _floats(self, steps: Value, scales: Value) -> Value:
        return self.op("Mul", self.op("Cast", steps, to=TensorProto.FLOAT), scales)

    def _constant(self, value: Any) -> Value:
        array: NDArray[Any] = np.asarray(
            value.detach().cpu() if isinstance(value, torch.Tensor) else value
        )
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name


def _in_steps(weights: torch.Tensor, input_axes: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    """Round to whole numbers of 8 bits, and give their scales, each shared along those axes."""
    scales = weights.abs().amax(input_axes, keepdim=True).clamp(min=1e-20) / 127
    return (weights / scales).round().to(torch.int8), scales
