"""A transformer's graph in 8 bits. No scale depends on the other texts of a batch."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from allennlp_budget.export.rewriting import FUSED, replace_nodes
from allennlp_budget.inference.onnx_network import session_of

Floats = NDArray[np.float32]
Ranges = dict[str, tuple[Floats, Floats]]
"""For each tensor, each channel's least and greatest value. They span 0."""

# Evening out costs a pass over the tensor, so its widest channel must be this many medians wide.
_UNEVEN = 3
_POWER = 0.7  # How much of such a channel's excess moves into the weights.
_BLOCK = 64
_FEW_ROWS = 32  # Such a table is small, and its error would be in every text.


class Rounding(Enum):
    """From the fastest to the most exact. All but the last round the weights too."""

    FIXED = "one scale for the input of each product"
    BY_PIECE = "a scale for each piece"
    MIXED = "the most uneven products in float"
    WEIGHTS = "products in float"
    TABLES = "only the tables rounded"


def ranges_of(model: onnx.ModelProto, examples: Sequence[dict[str, Any]]) -> Ranges:
    """Of all that a product reads. The examples should have no padding."""
    names = list(dict.fromkeys(each.input[0] for each in _products(model.graph)))
    probe = copy.deepcopy(model)
    known = {each.name for each in probe.graph.output}
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in set(names) - known)
    session, ranges = session_of(probe.SerializeToString(), threads=1), Ranges()
    for example in examples if names else ():
        values = session.run(names, {e.name: example[e.name] for e in session.get_inputs()})
        for name, value in zip(names, values, strict=True):
            rows = value.reshape(-1, value.shape[-1])
            low, high = ranges.get(name, (0, 0))
            ranges[name] = np.minimum(low, rows.min(0)), np.maximum(high, rows.max(0))
    return ranges


def rounded(model: onnx.ModelProto, rounding: Rounding, ranges: Ranges) -> onnx.ModelProto:
    own = copy.deepcopy(model)
    _Rewriter(own.graph, rounding, ranges).rewrite()
    return own


def _products(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """A head is a Gemm, and stays in float."""
    weights = {each.name for each in graph.initializer if len(each.dims) == 2}
    kinds = "MatMul", "Attention"
    return [each for each in graph.node if each.op_type in kinds and each.input[1] in weights]


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto, rounding: Rounding, ranges: Ranges) -> None:
        self._graph, self._rounding, self._ranges = graph, rounding, ranges
        self._floats = {
            each.name: numpy_helper.to_array(each)
            for each in graph.initializer
            if each.data_type == TensorProto.FLOAT
        }
        self._readers = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
        self._nodes: list[onnx.NodeProto] = []
        self._made: set[str] = set()
        uneven = sorted(ranges, key=lambda name: -_unevenness(*ranges[name]))
        self._in_float = uneven[: -(-len(uneven) // 3)] if rounding is Rounding.MIXED else []

    def rewrite(self) -> None:
        products = _products(self._graph) if self._rounding is not Rounding.TABLES else []
        uses = Counter(each.input[1] for each in products)
        # Layers that share their weights, as ALBERT's do, cannot each have them scaled their way.
        self._shared = {each.input[0] for each in products if uses[each.input[1]] > 1}
        for node in self._graph.node:
            if node.output[0] in self._made:
                continue  # A bias that its product has taken in.
            if node.op_type == "Gather" and np.ndim(self._floats.get(node.input[0], 0)) == 2:
                self._look_up(node)
            elif (
                node.input[1:] and node.input[1] in uses and node.op_type in ("MatMul", "Attention")
            ):
                self._multiply(node)
            else:
                self._nodes.append(node)
        replace_nodes(self._graph, self._nodes)

    def _look_up(self, node: onnx.NodeProto) -> None:
        (name, ids), [result] = node.input, node.output
        if len(self._floats[name]) < _FEW_ROWS:
            self._nodes.append(node)
            return
        steps, scales = _in_steps(self._floats[name].T, has_room=False)
        rows = self._op("Gather", f"{result}/steps", self._constant(f"{name}/steps", steps.T), ids)
        own = self._op(
            "Gather", f"{result}/scales", self._constant(f"{name}/scales", scales[:, None]), ids
        )
        self._op(
            "Mul", result, self._op("Cast", f"{result}/floats", rows, to=TensorProto.FLOAT), own
        )

    def _multiply(self, node: onnx.NodeProto) -> None:
        (given, name, *others), result = node.input, node.output[0]
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        is_attention = node.op_type == "Attention"
        if (
            self._rounding is Rounding.WEIGHTS
            or given in self._in_float
            or any(others[2:])
            or "qkv_hidden_sizes" in attributes
        ):
            node.input[1] = self._restored(name)
            self._nodes.append(node)
            return
        is_by_piece = self._rounding is not Rounding.FIXED and not is_attention
        (codes, scale, zero), factors, sizes = self._codes(given, is_by_piece)
        steps, scales = self._weights(name, self._floats[name] * factors[:, None])
        if is_attention:
            bias, mask = [*others, ""][:2]
            inputs = codes, steps, bias, scale, scales, mask, zero
            self._op("QAttention", result, *inputs, domain=FUSED, **attributes)
            return
        product = "MatMulIntegerToFloat", codes, steps, scale, scales, zero, ""
        if sizes is not None:
            self._op(
                "Mul",
                result,
                self._op(product[0], f"{result}/unit", *product[1:], domain=FUSED),
                sizes,
            )
            return
        [after, *rest] = self._readers[result] or [node]
        bias_of = [n for n in after.input if np.ndim(self._floats.get(n, 0)) == 1]
        bias_of = bias_of if after.op_type == "Add" and not rest else []
        self._op(
            product[0], after.output[0] if bias_of else result, *product[1:], *bias_of, domain=FUSED
        )

    def _codes(self, name: str, is_by_piece: bool) -> tuple[tuple[str, ...], Floats, str | None]:
        """A tensor's codes, scale and zero; each channel's factor; and perhaps each piece's size.

        A few channels are far wider than the rest, and would leave those hardly any of the 256
        codes. So part of their width moves into the weights. Only part, since a channel that is
        quiet in the examples may not be so in other texts.
        """
        lows, highs = self._ranges[name]
        widths, sizes = np.maximum(highs, -lows), None
        usual = max(float(np.median(widths)), 1e-6)
        factors = np.ones_like(widths)
        if _unevenness(lows, highs) > _UNEVEN and name not in self._shared:
            factors = np.maximum(1, widths / usual) ** _POWER
            name = self._op(
                "Mul", f"{name}/even", name, self._constant(f"{name}/factors", 1 / factors)
            )
        low, high = float((lows / factors).min()), float((highs / factors).max())
        if is_by_piece:
            # With this margin in the divisor, a tensor that is never far below 0 stays so.
            margin = self._constant(f"{name}/margin", np.float32(usual / 2))
            largest = self._op(
                "ReduceMax", f"{name}/largest", self._op("Abs", f"{name}/abs", name), axes=[-1]
            )
            sizes = self._op("Add", f"{name}/sizes", largest, margin)
            name = self._op("Div", f"{name}/shares", name, sizes)
            low, high = max(-1, low / (usual / 2)), 1
        step = max(high - low, 1e-12) / 255
        scale = self._constant(f"{name}/scale", np.float32(step))
        zero = self._constant(f"{name}/zero", np.uint8(round(-low / step)))
        return (
            (self._op("QuantizeLinear", f"{name}/codes", name, scale, zero), scale, zero),
            factors,
            sizes,
        )

    def _weights(self, name: str, weights: Floats) -> tuple[str, str]:
        steps, scales = _in_steps(weights, has_room=True)
        return self._constant(f"{name}/steps", steps), self._constant(f"{name}/scales", scales)

    def _restored(self, name: str) -> str:
        """They become floats again as the graph is loaded, so each block can have its own scale."""
        rows, columns = self._floats[name].shape
        block = math.gcd(rows, _BLOCK)
        steps, scales = _in_steps(self._floats[name].T.reshape(-1, block).T, has_room=False)
        stored = (
            self._constant(f"{name}/steps", steps.T),
            self._constant(f"{name}/scales", scales[:, None]),
        )
        floats = self._op("Cast", f"{name}/floats", stored[0], to=TensorProto.FLOAT)
        blocks = self._op("Mul", f"{name}/blocks", floats, stored[1])
        shape = self._constant(f"{name}/shape", np.array([columns, rows], np.int64))
        turned = self._op("Reshape", f"{name}/turned", blocks, shape)
        return self._op("Transpose", f"{name}/restored", turned, perm=[1, 0])

    def _op(self, kind: str, name: str, *inputs: str, **attributes: Any) -> str:
        if name not in self._made:
            self._made.add(name)
            self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _constant(self, name: str, value: Any) -> str:
        if name not in self._made:
            self._made.add(name)
            self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _unevenness(lows: Floats, highs: Floats) -> float:
    widths = np.maximum(highs, -lows)
    return float(widths.max() / max(np.median(widths), 1e-6))


def _in_steps(weights: Floats, has_room: bool) -> tuple[NDArray[np.int8], Floats]:
    """With a scale for each column.

    AVX2 adds the products of two neighbouring weights in 16 bits. There is room for that if no two
    add up to more than 128.
    """
    largest = np.abs(weights).max(0)
    if has_room:
        largest = np.maximum(largest, np.abs(weights[1:] + weights[:-1]).max(0, initial=0))
    scales = np.maximum(largest, np.float32(1e-20)) / np.float32(127)
    return (weights / scales).round().astype(np.int8), scales
