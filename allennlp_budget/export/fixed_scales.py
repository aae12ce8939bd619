"""Int8 activations with fixed scales.

ONNX Runtime's quantiser takes each scale from the batch at hand. A transformer's answer for a text
then depends on the texts beside it, enough to change some labels.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from allennlp_budget.export.rewriting import replace_nodes
from allennlp_budget.selection.pieces import Inputs

_DYNAMIC = "DynamicQuantizeLinear"


def fix_scales(model: onnx.ModelProto, examples: Iterable[Inputs]) -> None:
    """Each scale spans all that its tensor holds for `examples`."""
    graph = model.graph
    nodes = [each for each in graph.node if each.op_type == _DYNAMIC]
    for node, low, high in zip(nodes, *_ranges(model, nodes, examples), strict=True):
        scale = np.float32(max(high - low, 1e-12) / 255)
        codes, *names = node.output
        for name, value in zip(names, (scale, np.uint8(round(-low / scale))), strict=True):
            graph.initializer.append(numpy_helper.from_array(np.array(value), name))
        node.CopyFrom(helper.make_node("QuantizeLinear", [node.input[0], *names], [codes]))
    _fuse_products(graph)


def _ranges(
    model: onnx.ModelProto, nodes: list[onnx.NodeProto], examples: Iterable[Inputs]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    probe, names = copy.deepcopy(model), [name for node in nodes for name in node.output[1:]]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    takes = [each.name for each in session.get_inputs()]
    found = np.array([session.run(names, {n: each[n] for n in takes}) for each in examples], float)
    scales, zeros = found[:, ::2], found[:, 1::2]
    return (-zeros * scales).min(0), ((255 - zeros) * scales).max(0)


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
