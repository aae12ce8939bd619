"""Changes to a transformer's fused graph that save time or space."""

import copy
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

FUSED = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""

# Operators that treat each position alone, with how many of their inputs have positions.
_POSITION_WISE = dict.fromkeys(["MatMul", "BiasGelu", "FastGelu", "Gelu", "Relu"], 1) | {
    "LayerNormalization": 1,
    "SkipLayerNormalization": 2,
}


def narrow_last_layer(graph: onnx.GraphProto) -> None:
    """If the head reads the first position alone, drop the others after the last attention."""
    nodes, weights = list(graph.node), {each.name for each in graph.initializer}
    last = _first_position_gather(nodes)
    if last is None:
        return
    # Going backwards, a node is narrowed if all that reads its outputs has been.
    narrowed, inputs = {last}, {nodes[last].input[0]}
    for place in reversed(range(last)):
        node = nodes[place]
        width = _POSITION_WISE.get(node.op_type, 0)
        outputs = set(filter(None, node.output))
        readers = {at for at, each in enumerate(nodes) if outputs & set(each.input)}
        if width and readers and readers <= narrowed and weights.issuperset(node.input[width:]):
            narrowed.add(place)
            inputs = inputs - outputs | set(node.input[:width])
    graph.initializer.append(numpy_helper.from_array(np.zeros(1, np.int64), "first_position"))
    ordered, made = [], set()
    for place, node in enumerate(nodes):
        for slot, name in enumerate(node.input) if place in narrowed else ():
            if name in inputs:
                node.input[slot] = first = f"{name}/first"
                if first not in made:
                    made.add(first)
                    cut = helper.make_node("Gather", [name, "first_position"], [first], axis=1)
                    ordered.append(cut)
        ordered.append(node)
    replace_nodes(graph, ordered)


def split_slow_kernels(graph: onnx.GraphProto) -> None:
    """On a CPU, SkipLayerNormalization takes six times as long as its two parts. A bias that
    stands alone becomes part of the product before it."""
    nodes: list[onnx.NodeProto] = []

    def added(one: str, other: str) -> str:
        nodes.append(helper.make_node("Add", [one, other], [f"{one}/{len(nodes)}"]))
        return str(nodes[-1].output[0])

    for node in graph.node:
        outputs = list(filter(None, node.output))
        if node.op_type == "BiasGelu":
            inputs = [added(*node.input)]
            nodes.append(helper.make_node("Gelu", inputs, outputs, domain=node.domain))
        elif node.op_type == "SkipLayerNormalization":
            states, skip, *rest = node.input
            total = added(added(states, rest[2]) if len(rest) > 2 else states, skip)
            if len(outputs) > 1:  # The sum, which a model that norms first goes on with.
                total = nodes[-1].output[0] = outputs[-1]
            nodes.append(helper.make_node("LayerNormalization", [total, *rest[:2]], outputs[:1]))
            nodes[-1].attribute.extend(each for each in node.attribute if each.name == "epsilon")
        else:
            nodes.append(node)
    replace_nodes(graph, nodes)


def split_gemms(graph: onnx.GraphProto) -> None:
    """GPT-2's layers are traced as Gemm, which has no kernel in 8 bits. A head's is transposed."""
    nodes, plain = [], {"alpha": 1, "beta": 1, "transA": 0, "transB": 0}
    for node in graph.node:
        settings = (plain.get(e.name) == helper.get_attribute_value(e) for e in node.attribute)
        if node.op_type == "Gemm" and len(node.input) == 3 and all(settings):
            product = helper.make_node("MatMul", node.input[:2], [f"{node.output[0]}/product"])
            nodes += [
                product,
                helper.make_node("Add", [*product.output, node.input[2]], node.output),
            ]
        else:
            nodes.append(node)
    replace_nodes(graph, nodes)


def keep_rows(graph: onnx.GraphProto, table: str, ids: Sequence[int]) -> None:
    """Leave a table only these rows. A second, of whole numbers, says where each has gone."""
    [weights] = [each for each in graph.initializer if each.name == table]
    places, rows = np.zeros(weights.dims[0], np.int32), sorted(ids)
    places[rows] = np.arange(len(rows))
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights)[rows], table))
    graph.initializer.append(numpy_helper.from_array(places, "places"))
    nodes = []
    for node in graph.node:
        if node.input[:1] == [table]:
            nodes.append(
                helper.make_node("Gather", ["places", node.input[1]], [f"{node.output[0]}/rows"])
            )
            node.input[1] = nodes[-1].output[0]
        nodes.append(node)
    replace_nodes(graph, nodes)


def replace_nodes(graph: onnx.GraphProto, nodes: Sequence[onnx.NodeProto]) -> None:
    """Weights that none of them reads go too."""
    copies, read = list(map(copy.deepcopy, nodes)), {name for each in nodes for name in each.input}
    del graph.node[:], graph.value_info[:]
    graph.node.extend(copies)
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in read:
            del graph.initializer[place]


def _first_position_gather(nodes: Sequence[onnx.NodeProto]) -> int | None:
    zeros = {
        node.output[0]
        for node in nodes
        if node.op_type == "Constant"
        and node.attribute[0].name == "value"
        and numpy_helper.to_array(node.attribute[0].t).tolist() == 0
    }
    for place in reversed(range(len(nodes))):
        node = nodes[place]
        if node.op_type == "Gather":
            axes = [each.i for each in node.attribute if each.name == "axis"]
            return place if axes == [1] and node.input[1] in zeros else None
    return None
