"""Train one text classifier, then choose at prediction time how many words it reads."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import allennlp_budget_startup

if TYPE_CHECKING:
    from allennlp_budget.api import Classifier, load
    from allennlp_budget.errors import InputError
    from allennlp_budget.estimator import BudgetClassifier
    from allennlp_budget.inference.word_list import WordList, load_word_list
    from allennlp_budget.labelling import LabelledCorpus, label_corpus
    from allennlp_budget.schema.prediction import Prediction

allennlp_budget_startup.install()  # Python reads no .pth file from a folder on PYTHONPATH.

__version__ = "0.3.0"
__all__ = [
    "BudgetClassifier",
    "Classifier",
    "InputError",
    "LabelledCorpus",
    "Prediction",
    "WordList",
    "label_corpus",
    "load",
    "load_word_list",
]

_MODULES = {
    "BudgetClassifier": "estimator",
    "Classifier": "api",
    "InputError": "errors",
    "label_corpus": "labelling",
    "LabelledCorpus": "labelling",
    "load": "api",
    "Prediction": "schema.prediction",
    "WordList": "inference.word_list",
    "load_word_list": "inference.word_list",
}


def __getattr__(name: str) -> Any:
    """Each name is imported at its first use, so that importing the package stays light."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
