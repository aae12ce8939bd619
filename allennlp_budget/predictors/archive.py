"""An AllenNLP archive as an `Engine`."""

import tarfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from allennlp.models import load_archive

from allennlp_budget.dataset_readers.fields import SINGLE
from allennlp_budget.errors import InputError
from allennlp_budget.files.limits import check_unpacked_size
from allennlp_budget.files.records import located
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.quiet import silenced
from allennlp_budget.runtime.answers import Logits
from allennlp_budget.runtime.batch import Fragments
from allennlp_budget.runtime.engine import Engine


@dataclass(frozen=True)
class TorchNetwork:
    model: BudgetedModel

    def __call__(self, fragments: Fragments) -> Logits:
        with torch.inference_mode():
            return self.model.classify_cut(fragments).float().cpu().numpy()

    def use_threads(self, count: int) -> int:
        torch.set_num_threads(count)
        return 1


def engine_of(model: BudgetedModel) -> Engine:
    dials = model.dials()
    scorers = {
        name: model.selectors.named(name).portable() or own for name, own in dials.scorers.items()
    }
    dials, is_pair = replace(dials, scorers=scorers), model.sides != SINGLE
    return Engine(model.lexicon, dials, TorchNetwork(model), model.task.portable(), is_pair)


def model_in(path: Path) -> BudgetedModel:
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
    return archive.model.eval()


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
