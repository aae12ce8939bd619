"""Importing this module registers every component. Name it in `.allennlp_plugins`.

It also has the base classes of a user's own selectors and word models.
"""

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.quiet import import_all

__all__ = ["RankingSelector", "Selector", "WordModel"]

import_all("components", "training")
