"""A transformer as an ONNX graph. It is traced, since there are too many kinds to write out."""

import io
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from unittest import mock

import onnx
import torch
from onnx import helper
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor

from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.export.rewriting import (
    FUSED,
    keep_rows,
    narrow_last_layer,
    split_gemms,
    split_slow_kernels,
)
from allennlp_budget.quiet import silenced

_MOST_BYTES = 2**31 - 2**24  # What one ONNX file holds.
_EXAMPLES = "A few words , to be padded", "Two", "One more", "And"

Traced = PieceModel | FrozenEncoder


class _Logits(torch.nn.Module):
    """The model as the exporter calls it. Weights that it does not use stay out of the graph."""

    def __init__(self, model: Traced) -> None:
        super().__init__()
        self.model = model

    def forward(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        return self.model.logits_of(piece_ids, mask, type_ids)


def traced_graph(model: Traced, pieces: Pieces) -> onnx.ModelProto:
    """Give the graph for these of its pieces, with ONNX Runtime's fused kernels, and with no more
    of the last layer than the head reads."""
    graph = plain_graph(model)
    if not pieces.pads_left:  # The fused attention takes padding to come last.
        options = FusionOptions("bert")
        # That kernel would give its tables one scale each, and every later layer its mask.
        options.enable_embed_layer_norm = False
        with silenced():
            fused = optimize_model(graph, "bert", optimization_options=options, opt_level=0)
            fused.topological_sort()
        graph = fused.model
        narrow_last_layer(graph.graph)
        split_slow_kernels(graph.graph)
    split_gemms(graph.graph)
    if pieces.tokenizer != model.pieces.tokenizer:
        table = model.transformer.get_input_embeddings().weight
        [name] = [name for name, each in _Logits(model).named_parameters() if each is table]
        keep_rows(graph.graph, name, list({pieces.pad_id, *pieces.ranked.tolist()}))
    if all(each.domain != FUSED for each in graph.opset_import):
        graph.opset_import.append(helper.make_opsetid(FUSED, 1))
    return graph


def plain_graph(model: Traced) -> onnx.ModelProto:
    if (size := 4 * sum(each.numel() for each in model.transformer.parameters())) > _MOST_BYTES:
        raise InputError(f"export takes a transformer of up to 2 GB, not {size / 1e9:.1f} GB")
    pieces, file = replace(model.pieces, pads=True), io.BytesIO()
    [(_, inputs)] = pieces.batches(pieces.encode(_EXAMPLES, truncate=True), 2**31, 2**31)
    try:
        with silenced(), torch.no_grad(), _traceable_masks():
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


def _traceable_masks() -> AbstractContextManager[object]:
    """From transformers 4.53 on, a decoder makes its mask with `vmap`, which cannot be traced."""

    def broadcasting(is_seen: Callable[..., Tensor], bh_indices: bool = True) -> object:
        def mask(texts: Tensor, heads: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
            if not bh_indices:
                return is_seen(None, None, queries[:, None], keys[None])
            places = texts.view(-1, 1, 1, 1), heads.view(1, -1, 1, 1), queries.view(1, 1, -1, 1)
            return is_seen(*places, keys.view(1, 1, 1, -1))

        return mask

    if (masks := sys.modules.get("transformers.masking_utils")) is None:
        return nullcontext()
    return mock.patch.multiple(
        masks, create=True, _vmap_for_bhqkv=broadcasting, TransformGetItemToIndex=nullcontext
    )
