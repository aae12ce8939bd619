"""A transformer as an ONNX graph. It is traced, since there are too many kinds to write out."""

import io
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor

from allennlp_budget.errors import InputError
from allennlp_budget.models.piece_model import PieceModel
from allennlp_budget.quiet import silenced

_MOST_BYTES = 2**31 - 2**24  # What one ONNX file holds.
_FUSED = "com.microsoft"
_EXAMPLES = "A few words , to be padded", "Two", "One more", "And"
# Operators that treat each position alone, with how many of their inputs have positions.
_POSITION_WISE = dict.fromkeys(["MatMul", "BiasGelu", "FastGelu", "Gelu", "Relu"], 1) | {
    "LayerNormalization": 1,
    "SkipLayerNormalization": 2,
}


class _Logits(torch.nn.Module):
    def __init__(self, model: PieceModel) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(
            each for each in model.children() if each not in (model.selectors, model.linear_stage)
        )
        self._logits_of = model.logits_of

    def forward(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        return self._logits_of(piece_ids, mask, type_ids)


def traced_graph(model: PieceModel) -> onnx.ModelProto:
    """With ONNX Runtime's fused kernels, and no more of the last layer than the head reads."""
    graph = plain_graph(model)
    if model.pieces.pads_left:  # The fused attention takes padding to come last.
        return graph
    with silenced():
        fused = optimize_model(graph, "bert", opt_level=0)
        fused.topological_sort()
    result: onnx.ModelProto = fused.model
    if all(each.domain != _FUSED for each in result.opset_import):
        result.opset_import.append(helper.make_opsetid(_FUSED, 1))
    _narrow_last_layer(result.graph)
    return result


def plain_graph(model: PieceModel) -> onnx.ModelProto:
    if (size := 4 * sum(each.numel() for each in model.parameters())) > _MOST_BYTES:
        raise InputError(f"export takes a transformer of up to 2 GB, not {size / 1e9:.1f} GB")
    pieces, file = model.pieces, io.BytesIO()
    [(_, inputs)] = pieces.batches(pieces.encode(_EXAMPLES, truncate=True), 2**31, 2**31)
    try:
        with silenced(), torch.no_grad():
            torch.onnx.export(
                _Logits(model).eval(),
                tuple(map(torch.from_numpy, inputs.values())),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_axes={name: {0: "batch", 1: "pieces"} for name in inputs}
                | {"logits": {0: "batch"}},
                opset_version=14 if torch.__version__ < "2" else 17,
                **({} if torch.__version__ < "2.5" else {"dynamo": False}),  # type: ignore[arg-type]
            )
    except RuntimeError as error:
        kind, cause = type(model.transformer).__name__, str(error).strip().partition("\n")[0]
        raise InputError(f"torch cannot export this {kind}: {cause}") from None
    return onnx.load_from_string(file.getvalue())


def _narrow_last_layer(graph: onnx.GraphProto) -> None:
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
    ordered = [onnx.NodeProto.FromString(each.SerializeToString()) for each in ordered]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(ordered)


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
