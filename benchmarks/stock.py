"""allennlp-models' own `bcn`, at the size and with the weights of one of ours."""

import copy
from collections.abc import Callable

import torch
from allennlp.data import Tokenizer
from allennlp.data.dataset_readers import TextClassificationJsonReader
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.predictors import Predictor, TextClassifierPredictor
from allennlp_models.classification import BiattentiveClassificationNetwork
from more_itertools import chunked

from allennlp_budget.components.models.bcn import BudgetedBcn
from allennlp_budget.components.modules.dense_lstm import DenseLstmEncoder
from allennlp_budget.components.readers.word_tokenizer import WordTokenizer


def stock_predictor(ours: BudgetedBcn, tokenizer: Tokenizer | None = None) -> Predictor:
    """The stock reader, model and predictor, with our word cap and by default our tokenizer."""
    embedder = copy.deepcopy(ours.embedder)
    embedder.get_parameter("weight").data[ours.lexicon.unknown_row] = 0
    network = copy.deepcopy(ours.network)
    model = BiattentiveClassificationNetwork(
        vocab=ours.vocab,
        text_field_embedder=BasicTextFieldEmbedder({"tokens": embedder}),
        embedding_dropout=0.0,
        pre_encode_feedforward=network._pre_encode_feedforward,
        encoder=stock_lstm(network._encoder),
        integrator=stock_lstm(network._integrator),
        integrator_dropout=0.0,
        output_layer=network._output_layer,
    )
    pooling = network._self_attentive_pooling_projection
    model._self_attentive_pooling_projection.weight = pooling.weight
    reader = TextClassificationJsonReader(
        token_indexers={"tokens": SingleIdTokenIndexer(lowercase_tokens=tokenizer is not None)},
        tokenizer=tokenizer or WordTokenizer(),
        max_sequence_length=ours.budget.max_words,
    )
    return TextClassifierPredictor(model, reader)


def stock_lstm(ours: DenseLstmEncoder) -> LstmSeq2SeqEncoder:
    stock = LstmSeq2SeqEncoder(
        ours.get_input_dim(), ours.forward_lstm.hidden_size, bidirectional=ours.is_bidirectional()
    )
    weights: dict[str, torch.Tensor] = dict(ours.forward_lstm.state_dict())
    if ours.backward_lstm is not None:
        weights |= {f"{name}_reverse": w for name, w in ours.backward_lstm.state_dict().items()}
    stock._module.load_state_dict(weights)
    return stock


def in_sorted_batches(predictor: Predictor, batch_size: int) -> Callable[[list[str]], list[str]]:
    """A stock predictor at its fastest: texts of like length share a batch."""

    def classify(texts: list[str]) -> list[str]:
        labels, order = [""] * len(texts), sorted(range(len(texts)), key=lambda r: len(texts[r]))
        for rows in chunked(order, batch_size):
            outputs = predictor.predict_batch_json([{"sentence": texts[row]} for row in rows])
            for row, output in zip(rows, outputs, strict=True):
                labels[row] = output["label"]
        return labels

    return classify
