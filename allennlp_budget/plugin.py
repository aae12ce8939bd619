"""Importing this module registers every component. Name it in `.allennlp_plugins`."""

from allennlp_budget.quiet import import_all

import_all("components", "training")
