from allennlp_budget.schema.prediction import Prediction  # noqa: F401
