from allennlp_budget.api import unpickled as _received  # noqa: F401
