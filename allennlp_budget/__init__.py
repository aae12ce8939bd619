"""Train one text classifier, then choose at prediction time how many words it reads."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from allennlp_budget.estimator import BudgetClassifier
    from allennlp_budget.runtime.classifier import Classifier, load
    from allennlp_budget.runtime.prediction import Prediction

__version__ = "0.1.0"
__all__ = ["BudgetClassifier", "Classifier", "Prediction", "load"]

_MODULES = {
    "BudgetClassifier": "estimator",
    "Classifier": "runtime.classifier",
    "load": "runtime.classifier",
    "Prediction": "runtime.prediction",
}


def __getattr__(name: str) -> Any:
    """Each name is imported at its first use, so that importing the package stays light."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
