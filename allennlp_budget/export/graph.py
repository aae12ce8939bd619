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

    def __init__(self, is_padded: bool) -> None:
        self.is_padded = is_padded
        """If not, all the texts of a batch have the same length."""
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

    def linear(self, inputs: Value, layer: torch.nn.Linear) -> Value:
        outputs = self.op("MatMul", inputs, layer.weight.T)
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

    def _constant(self, value: Any) -> Value:
        array: NDArray[Any] = np.asarray(
            value.detach().cpu() if isinstance(value, torch.Tensor) else value
        )
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name
