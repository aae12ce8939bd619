"""A transformer's graph, cut at its exits."""

import copy
from collections.abc import Sequence

import onnx
from onnx import TensorProto, helper

from allennlp_budget.schema.export_format import EARLIER_STATES


def exit_outputs(depth: int) -> tuple[str, str]:
    return f"logits_{depth}", f"states_{depth}"


def segments_of(model: onnx.ModelProto, exits: Sequence[int]) -> list[onnx.ModelProto]:
    """One graph up to each of these exits, and one for the rest. Other exits are left out.

    Each goes on from the states of the one before. What it needs besides, such as a mask in
    another form, it works out again from the inputs.
    """
    ends = [*map(exit_outputs, exits), ("logits",)]
    starts = [None, *(states for _, states in map(exit_outputs, exits))]
    return [_segment(model, start, end) for start, end in zip(starts, ends, strict=True)]


def repeats_work(segments: Sequence[onnx.ModelProto]) -> bool:
    """Whether one needs more of the earlier layers than their last states."""
    kinds = "MatMul", "Attention"
    products = [n.output[0] for each in segments for n in each.graph.node if n.op_type in kinds]
    weights = [w.name for each in segments for w in each.graph.initializer if len(w.dims) == 2]
    return len(set(weights)) < len(weights) and len(set(products)) < len(products)


def _segment(model: onnx.ModelProto, start: str | None, ends: Sequence[str]) -> onnx.ModelProto:
    names = dict(zip(ends, ("logits", "states"), strict=False)) | (
        {start: EARLIER_STATES} if start else {}
    )
    nodes, like_states = [], _states_up_to(model.graph, start)
    wanted = set(ends)
    for node in map(copy.deepcopy, reversed(model.graph.node)):
        if start not in node.output and wanted.intersection(node.output):
            if start and node.op_type == "Shape" and node.input[0] in like_states:
                node.input[0] = start
            wanted.update(filter(None, node.input))
            for own in node.input, node.output:
                own[:] = [names.get(name, name) for name in own]
            nodes.append(node)
    inputs = [each for each in model.graph.input if each.name in wanted]
    info = helper.make_tensor_value_info
    inputs += [info(EARLIER_STATES, TensorProto.FLOAT, ["batch", "pieces", "dim"])] if start else []
    outputs = [info(names[each], TensorProto.FLOAT, None) for each in ends]
    weights = [each for each in model.graph.initializer if each.name in wanted]
    graph = helper.make_graph(nodes[::-1], "transformer", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def _states_up_to(graph: onnx.GraphProto, states: str | None) -> set[str]:
    """The tensors from which these come by sums and norms alone, and which so have their shape."""
    found = {states} if states else set()
    for node in reversed(graph.node):
        if node.op_type in ("Add", "LayerNormalization") and node.output[0] in found:
            found.update(node.input)
    return found
