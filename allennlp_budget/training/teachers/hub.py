"""Hugging Face models in a labelling job: a classifier as the labeller, or a frozen encoder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from allennlp.data import Vocabulary
from more_itertools import chunked
from tqdm import tqdm

from allennlp_budget.components.models.fine_tuned import label_names, trained_classifier
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.pretrained import pieces_of, pretrained_source, tokenizer_at
from allennlp_budget.corpora.labelling.labellers import FunctionLabeller
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.training.teachers.kept_states import KeptStates

_PIECES_OF_A_CORPUS = 3_000_000  # Long texts are cut, so that encoding takes minutes.


def classifier_labeller(name: str, labels: Sequence[str] | None) -> FunctionLabeller:
    """Give the labeller that answers as the classifier does for each text alone, truncated."""
    with pretrained_source(None, name, from_archive=False) as source:
        tokenizer = tokenizer_at(source)
        network = trained_classifier(source, name).eval()
    if network.config.problem_type == "multi_label_classification":
        raise InputError(f"{shown(name)} gives several labels for a text, and `label` takes one")
    names = label_names(network.config, labels, name)
    window = pieces_of(tokenizer, network, None, 1).window

    def answers(texts: list[str]) -> Iterator[str]:
        for text in texts:
            text = text.encode(errors="replace").decode()
            inputs = tokenizer(text or " ", truncation=True, max_length=window, return_tensors="pt")
            with torch.inference_mode():
                best = int(network(**inputs).logits.argmax())
            yield names[best]

    return FunctionLabeller(answers, f"the classifier {Path(name).name}, with {shown(names)}")


def encoder_states(name: str, texts: Sequence[str], folder: Path | None) -> Matrix:
    """Give each text's state. Those that `folder` has kept are not encoded again."""
    max_pieces = min(256, max(64, _PIECES_OF_A_CORPUS // len(texts)))
    encoder = FrozenEncoder(Vocabulary(tokens_to_add={"labels": ["a", "b"]}), name, max_pieces)
    source = encoder if folder is None else KeptStates(encoder, folder)
    states = []
    for chunk in chunked(tqdm(texts, "Encoding", disable=None), 512):
        starts = [text[: 20 * max_pieces] for text in chunk]
        states.append(
            source.states(encoder.pieces.encode(starts, truncate=True)).astype(np.float16)
        )
    return np.concatenate(states)
