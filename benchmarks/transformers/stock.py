"""What a transformer's user would run first: stock AllenNLP, or a plain int8 ONNX export."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from allennlp.data.dataset_readers import TextClassificationJsonReader
from allennlp.data.token_indexers import PretrainedTransformerIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer
from allennlp.models import BasicClassifier
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.predictors import TextClassifierPredictor
from more_itertools import chunked
from onnxruntime.quantization import quantize_dynamic

from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.transformer import BudgetedTransformer
from allennlp_budget.export.tracing import plain_graph
from allennlp_budget.quiet import silenced
from benchmarks.harness.contender import Classify
from benchmarks.stock import in_sorted_batches


def stock(model: PieceModel, batch_size: int) -> Classify:
    """`basic_classifier` with our weights. A head from elsewhere runs in transformers alone."""
    if not isinstance(model, BudgetedTransformer):
        run = torch.inference_mode()(model.logits_of)
        return _sorted(model, batch_size, lambda i: run(*map(torch.from_numpy, i.values())).numpy())
    name = "sentence-transformers/all-MiniLM-L6-v2"
    embedder = BasicTextFieldEmbedder({"tokens": model.encoder})
    classifier = BasicClassifier(model.vocab, embedder, model.pooler, namespace="tags")
    classifier._classification_layer = model.output_layer
    reader = TextClassificationJsonReader(
        token_indexers={"tokens": PretrainedTransformerIndexer(name)},
        tokenizer=PretrainedTransformerTokenizer(name, max_length=model.pieces.window),
    )
    return in_sorted_batches(TextClassifierPredictor(classifier, reader), batch_size)


def write_plain_int8(model: PieceModel, path: Path) -> None:
    """`torch.onnx.export` and `quantize_dynamic`, with their defaults."""
    with TemporaryDirectory() as folder, silenced():
        onnx.save(plain_graph(model), Path(folder, "float.onnx"))
        quantize_dynamic(Path(folder, "float.onnx"), path)


def plain_int8(model: PieceModel, path: Path, batch_size: int) -> Classify:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    names = [each.name for each in session.get_inputs()]
    return _sorted(model, batch_size, lambda i: session.run(None, {n: i[n] for n in names})[0])


def _sorted(model: PieceModel, batch_size: int, logits_of: Callable[[Any], Any]) -> Classify:
    pieces, names = model.pieces, model.task.names

    def classify(texts: list[str]) -> list[str]:
        encodings, labels = pieces.encode(texts, truncate=True), [""] * len(texts)
        for rows in chunked(np.argsort(list(map(len, encodings))).tolist(), batch_size):
            [(order, inputs)] = pieces.batches([encodings[row] for row in rows], 2**31, 2**31)
            for place, best in zip(order, logits_of(inputs).argmax(1), strict=True):
                labels[rows[place]] = names[best]
        return labels

    return classify
