from dataclasses import replace

from allennlp.common import JsonDict
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_budget.files.records import label_of
from allennlp_budget.predictors.budget import BudgetPredictor
from allennlp_budget.selection.budget import checked_fractions


@Predictor.register("budget_sweep")
class BudgetSweepPredictor(BudgetPredictor):
    """Each line's prediction at every budget, and the accuracy over the labelled lines so far.

    Registered as a `Predictor` with name "budget_sweep". `budgets` replaces the model's list. A
    line's own `budget` has no effect here.
    """

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        budgets: list[float] | None = None,
        max_words: int | None = None,
        selector: str | None = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, max_words=max_words, selector=selector)
        self._fractions = self._model.budgets if budgets is None else checked_fractions(budgets)
        self._correct = dict.fromkeys(map(str, self._fractions), 0)
        self._labelled = 0

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        labels = [label_of(line) for line in inputs]
        lines = [(self._scored(line), self._budget_of(line)) for line in inputs]
        columns = {
            str(fraction): self._predict(
                [(text, replace(budget, fraction=fraction)) for text, budget in lines]
            )
            for fraction in self._fractions
        }
        outputs = []
        for row, (line, label) in enumerate(zip(inputs, labels, strict=True)):
            predictions = {budget: column[row] for budget, column in columns.items()}
            outputs.append(
                self._id_of(line) | {"predictions": predictions} | self._tally(predictions, label)
            )
        return outputs

    def _check(self, line: JsonDict) -> None:
        super()._check(line)
        label_of(line)

    def _tally(self, predictions: dict[str, JsonDict], label: str | None) -> JsonDict:
        if label is not None:
            self._labelled += 1
            for budget, prediction in predictions.items():
                self._correct[budget] += prediction["label"] == label
        total = self._labelled
        accuracy = {budget: right / total for budget, right in self._correct.items() if total}
        return {"accuracy": accuracy, "labelled": total}
