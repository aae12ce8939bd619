"""A transformer's int8 activations, scaled by what they hold for some examples."""

import copy
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from allennlp_budget.core.pieces import Inputs
from allennlp_budget.export.rewriting import replace_nodes
from allennlp_budget.inference.onnx_network import session_of

Ranges = dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]]
"""For each tensor, each channel's least and greatest value. They span 0."""

# Evening out costs a pass over the tensor, so its widest channel must be this many medians wide.
_UNEVEN = 12


def even_out(model: onnx.ModelProto, examples: Sequence[Inputs]) -> None:
    """Move part of each channel's width into the weights that read it, which alters no result.

    A few channels are far wider than the rest, and would leave those hardly any of the 256 codes.
    """
    graph = model.graph
    weights = {each.name: each for each in graph.initializer if len(each.dims) == 2}
    uses, readers = Counter(n for each in graph.node for n in each.input), defaultdict(list)
    for node in graph.node:
        is_product = node.op_type in ("MatMul", "Attention") and node.input[1] in weights
        if is_product and uses[node.input[1]] == 1:
            readers[node.input[0]].append(node)
    before = {}
    for name, (low, high) in _ranges(model, readers, examples).items():
        widths, tables = np.maximum(high, -low), [weights[n.input[1]] for n in readers[name]]
        if widths.max() <= _UNEVEN * np.median(widths):
            continue
        # A channel that is quiet in the examples may not be so in other texts.
        factors = np.sqrt(np.maximum(1, widths / max(np.median(widths), 1e-6)))
        for table in tables:
            scaled = numpy_helper.to_array(table) * factors[:, None]
            table.CopyFrom(numpy_helper.from_array(scaled, table.name))
        graph.initializer.append(numpy_helper.from_array(1 / factors, f"{name}/factors"))
        before[f"{name}/even"] = helper.make_node(
            "Mul", [name, f"{name}/factors"], [f"{name}/even"]
        )
        for node in readers[name]:
            node.input[0] = f"{name}/even"
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        nodes += [*(before.pop(name) for name in node.input if name in before), node]
    replace_nodes(graph, nodes)


def fix_scales(model: onnx.ModelProto, examples: Sequence[Inputs]) -> None:
    """ONNX Runtime's quantiser takes each scale from the batch at hand. An answer then depends on
    the texts beside it, enough to change some labels."""
    graph = model.graph
    nodes = [each for each in graph.node if each.op_type == "DynamicQuantizeLinear"]
    ranges = _ranges(model, {each.input[0] for each in nodes}, examples)
    for node in nodes:
        lows, highs = ranges[node.input[0]]
        scale = np.float32(max(highs.max() - lows.min(), 1e-12) / 255)
        codes, *names = node.output
        for name, value in zip(names, (scale, np.uint8(round(-lows.min() / scale))), strict=True):
            graph.initializer.append(numpy_helper.from_array(np.array(value), name))
        node.CopyFrom(helper.make_node("QuantizeLinear", [node.input[0], *names], [codes]))
    _fuse_products(graph)


def _ranges(model: onnx.ModelProto, names: Collection[str], examples: Sequence[Inputs]) -> Ranges:
    probe = copy.deepcopy(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session, ranges = session_of(probe.SerializeToString(), threads=1), Ranges()
    for example in examples if names else ():
        values = session.run(list(names), {e.name: example[e.name] for e in session.get_inputs()})
        for name, value in zip(names, values, strict=True):
            rows = value.reshape(-1, value.shape[-1])
            low, high = ranges.get(name, (0, 0))
            ranges[name] = np.minimum(low, rows.min(0)), np.maximum(high, rows.max(0))
    return ranges


def _fuse_products(graph: onnx.GraphProto) -> None:
    """A product, its scaling and its bias as one kernel. ONNX Runtime does this itself only while
    the scales are not constants."""
    weights, readers = {each.name: each for each in graph.initializer}, defaultdict(list)
    maker = {name: node for node in graph.node for name in node.output}
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    spent: set[str] = set()
    for node in [each for each in graph.node if each.op_type == "MatMulInteger"]:
        [cast] = readers[node.output[0]]
        [last] = readers[cast.output[0]]
        scales = maker[last.input[1]]
        inputs, parts = [*node.input[:2], *scales.input, *node.input[2:]], [node, cast, scales]
        after = readers[last.output[0]]
        if [each.op_type for each in after] == ["Add"]:
            bias = [n for n in after[0].input if n in weights and len(weights[n].dims) == 1]
            if bias:
                inputs, parts, last = inputs + bias, [*parts, last], after[0]
        spent.update(each.output[0] for each in parts)
        kind, outputs = "MatMulIntegerToFloat", list(last.output)
        last.CopyFrom(helper.make_node(kind, inputs, outputs, domain="com.microsoft"))
    replace_nodes(graph, [each for each in graph.node if each.output[0] not in spent])
