import tarfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from allennlp.models import load_archive

from allennlp_budget.dataset_readers.fields import SINGLE
from allennlp_budget.errors import InputError
from allennlp_budget.files.limits import check_unpacked_size
from allennlp_budget.files.options import CLASSIFICATION, REGRESSION
from allennlp_budget.files.records import Record, located
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.models.selector_set import WORDS
from allennlp_budget.models.tasks import Regression
from allennlp_budget.predictors.budget import BudgetPredictor
from allennlp_budget.quiet import silenced
from allennlp_budget.selectors.selector import RankingSelector


class ArchiveBackend:
    """An AllenNLP archive as a `Backend`."""

    def __init__(self, path: Path) -> None:
        _check_archive(path)
        with located(str(path)), silenced():
            try:
                archive = load_archive(path)
            except InputError:
                raise
            except Exception as error:  # A config, a vocabulary or weights may be at fault.
                cause = str(error).strip().partition("\n")[0]
                raise InputError(f"could not load the model ({cause})") from error
            if not isinstance(archive.model, BudgetedModel):
                raise InputError(f"it holds a {type(archive.model).__name__}, which has no budgets")
        self._model, self._reader = archive.model.eval(), archive.dataset_reader
        self.task = REGRESSION if isinstance(self._model.task, Regression) else CLASSIFICATION
        self.outputs = self._model.task.names
        self.is_pair = self._model.sides != SINGLE
        self.selectors = sorted(self._model.selectors)
        self.selector = self._model.selector_name
        self.vocabulary_size = self._model.vocabulary().full_size

    def predict(self, lines: Sequence[Record], settings: Record) -> list[Record]:
        return self._predictor(settings).predict_batch_json(list(lines))

    def check(self, line: Record, settings: Record) -> None:
        self._predictor(settings).check(line)

    def top_words(self, count: int) -> list[str]:
        selectors = map(self._model.selectors.named, (self.selector, WORDS))
        table = next(each for each in selectors if isinstance(each, RankingSelector)).ranking.table
        rows = (-table).argsort(kind="stable")[: min(count, np.isfinite(table).sum())]
        return [self._model.vocab.get_token_from_index(row) for row in rows.tolist()]

    def use_threads(self, count: int) -> None:
        torch.set_num_threads(count)

    def _predictor(self, settings: Record) -> BudgetPredictor:
        # `frozen` would call `eval` again, and that rebuilds the vocabulary's order.
        return BudgetPredictor(self._model, self._reader, frozen=False, **settings)


def _check_archive(path: Path) -> None:
    size, names = 0, set()
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                size += member.size
                check_unpacked_size(size, str(path))
                names.add(member.name)
    except (tarfile.TarError, EOFError, zlib.error):
        names.clear()
    if not {"config.json", "weights.th"} <= names:
        raise InputError(f"{path}: this is not a whole model archive (model.tar.gz)")
