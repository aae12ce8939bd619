"""A transformer as an ONNX graph. It is traced, since there are too many kinds to write out."""

import io

import onnx
import torch
from onnx import helper
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor

from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.errors import InputError
from allennlp_budget.export.rewriting import narrow_last_layer, split_slow_kernels
from allennlp_budget.quiet import silenced

_MOST_BYTES = 2**31 - 2**24  # What one ONNX file holds.
_FUSED = "com.microsoft"
_EXAMPLES = "A few words , to be padded", "Two", "One more", "And"


Traced = PieceModel | FrozenEncoder


class _Logits(torch.nn.Module):
    def __init__(self, model: Traced) -> None:
        super().__init__()
        # The others hold arrays, which tracing would take for weights.
        others = [getattr(model, name, None) for name in ("selectors", "linear_stage", "join")]
        self.layers = torch.nn.ModuleList(each for each in model.children() if each not in others)
        self._logits_of = model.logits_of

    def forward(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        return self._logits_of(piece_ids, mask, type_ids)


def traced_graph(model: Traced) -> onnx.ModelProto:
    """With ONNX Runtime's fused kernels, and no more of the last layer than the head reads."""
    graph = plain_graph(model)
    if not model.pieces.pads_left:  # The fused attention takes padding to come last.
        with silenced():
            fused = optimize_model(graph, "bert", opt_level=0)
            fused.topological_sort()
        graph = fused.model
        narrow_last_layer(graph.graph)
        split_slow_kernels(graph.graph)
    if all(each.domain != _FUSED for each in graph.opset_import):
        graph.opset_import.append(helper.make_opsetid(_FUSED, 1))
    return graph


def plain_graph(model: Traced) -> onnx.ModelProto:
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
