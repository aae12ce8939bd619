"""Starting an embedding from GloVe, or from any file of words and their vectors."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Embedding
from allennlp.modules.token_embedders.embedding import EmbeddingsTextFile
from numpy.typing import NDArray

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.core.words import normal_form
from allennlp_budget.errors import InputError, shown

logger = logging.getLogger(__name__)

# The vectors are scaled to this root mean square, which suits the shipped learning rates.
_SIZE = 0.2


def start_from_vectors(model: BudgetedModel, source: str) -> None:
    """Write the file's vectors into the embedding's first columns.

    Other columns, and words that the file lacks, keep their random start. Vectors that are wider
    than the embedding are projected onto their main axes.
    """
    if model.pieces is not None:
        raise InputError("a transformer has its own vectors, and cannot start from others")
    if not isinstance(model.embedder, Embedding):
        raise ConfigurationError(f"vectors need an embedding, not {type(model.embedder).__name__}")
    weight, rows = model.embedder.weight.data, model.vocab.get_token_to_index_vocabulary("tokens")
    found = _read(source, rows)
    logger.info("%s has vectors for %d of %d words", source, len(found), len(rows) - 2)
    vectors = np.stack(list(found.values()))
    if vectors.shape[1] > weight.size(1):
        axes = np.linalg.eigh(vectors.T @ vectors)[1]
        vectors = vectors @ axes[:, ::-1][:, : weight.size(1)]
    vectors *= _SIZE / (np.sqrt(np.square(vectors).mean()) or 1)
    weight[list(found), : vectors.shape[1]] = torch.from_numpy(vectors).to(weight)


def _read(source: str, rows: Mapping[str, int]) -> dict[int, NDArray[np.float64]]:
    """Row → vector. Of "Paris" and "paris" the earlier, which is the commoner, is taken."""
    found: dict[int, NDArray[np.float64]] = {}
    width = 0
    for number, line in _lines(source):
        word, *numbers = line.lstrip("\ufeff").split(None, 1) or [""]
        width = width or len(line.split()[1:])
        row = rows.get(normal_form(word))
        if row is None or row in found:
            continue
        cells = numbers[0].split() if numbers else []
        if len(cells) > width:
            continue  # A few of GloVe's entries, such as ". . .", hold spaces and are no word.
        try:
            found[row] = np.array(cells, np.float64)
            is_whole = len(cells) == width > 0 and np.isfinite(found[row]).all()
        except ValueError:
            is_whole = False
        if not is_whole:
            raise InputError(
                f"{source}, line {number}: expected a word and {width or 'its'} numbers, "
                f"not {shown(line.strip())}"
            )
    if not found:
        raise InputError(f"{source}: it has a vector for none of the training texts' words")
    return found


def _lines(source: str) -> Iterator[tuple[int, str]]:
    try:
        with EmbeddingsTextFile(source) as file:
            yield from enumerate(file, start=2 if file.num_tokens else 1)
    except Exception as error:  # Downloading, unpacking and decoding each have their own kinds.
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"could not read the vectors in {source}: {cause or 'it is empty'}"
        ) from error
