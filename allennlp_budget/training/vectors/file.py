import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from allennlp.modules.token_embedders.embedding import EmbeddingsTextFile
from numpy.typing import NDArray

from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import normal_form
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.training.vectors.source import WordVectors

logger = logging.getLogger(__name__)


@WordVectors.register("file")
class FileVectors(WordVectors):
    """GloVe, or any file of words and their vectors in its text format.

    Registered as `WordVectors` with name "file". A config may also give the path alone.

    # Parameters

    path : `str`
        A file or a URL.
    """

    def __init__(self, path: str) -> None:
        self._path = path

    def vectors(self, forms: Sequence[str], texts: Packed) -> Matrix:
        rows = {form: row for row, form in enumerate(forms) if form}
        found = _read(self._path, rows)
        logger.info("%s has vectors for %d of %d words", self._path, len(found), len(rows))
        table = np.zeros((len(forms), len(next(iter(found.values())))), np.float32)
        table[list(found)] = list(found.values())
        return table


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
