"""A head start for the network: what the linear stage has learned of each word."""

from typing import TypeGuard

import numpy as np
import torch
from allennlp.modules import Embedding

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.rankings import frequencies


def starts_from_linear_stage(model: object) -> TypeGuard[WordModel]:
    return (
        isinstance(model, WordModel)
        and model.linear_start > 0
        and model.linear_stage is not None
        and isinstance(model.embedder, Embedding)
        and model.embedder.weight.requires_grad
    )


def start_from_linear_stage(model: WordModel, linear: NgramModel, corpus: Corpus) -> None:
    """Add each word's weights to its vector, turned so that they reach every column.

    With more labels than columns, the weights are first projected onto their main axes. With
    fewer they are made smaller, since all the columns then say the same few things.
    """
    assert isinstance(model.embedder, Embedding)
    weight, is_word = model.embedder.weight.data, (linear.keys > 1) & (linear.keys < MAX_ROWS)
    rows, table = linear.keys[is_word], linear.weights[is_word].astype(np.float64)
    uses = frequencies(corpus)[rows]
    axes = np.linalg.eigh(table.T @ (table * np.sqrt(uses)[:, None]))[1][:, ::-1]
    table = table @ axes[:, : weight.size(1)]
    turn = np.random.default_rng(0).normal(size=(weight.size(1), table.shape[1]))
    table = table @ np.linalg.qr(turn)[0].T
    if size := np.sqrt(np.square(table).mean(1) @ uses / max(1, uses.sum())):
        wanted = model.linear_start * min(1, (linear.weights.shape[1] / weight.size(1)) ** 0.5)
        weight[rows.tolist()] += torch.from_numpy(table * wanted / size).to(weight)
