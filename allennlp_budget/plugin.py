"""Importing this module registers every component. Name it in `.allennlp_plugins`."""

from allennlp.common.util import import_module_and_submodules

for _role in "components", "training":
    import_module_and_submodules(f"allennlp_budget.{_role}")
