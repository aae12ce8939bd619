from collections import defaultdict
from typing import Any

from allennlp.common import JsonDict
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.evaluation.seen import new_rows
from allennlp_budget.schema.checks import checked_fractions, checked_sizes
from allennlp_budget.schema.labels import Label
from allennlp_budget.schema.records import Record


@Predictor.register("budget_sweep")
class BudgetSweepPredictor(BudgetPredictor):
    """Each line's prediction at every budget, and the task's metric over the new lines so far.

    Registered as a `Predictor` with name "budget_sweep". `budgets` replaces the model's list. A
    line's own `budget` has no effect here. With `vocab_sizes`, the sweep is repeated at each.
    """

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        budgets: list[float] | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        vocab_size: int | None = None,
        vocab_sizes: list[int] | None = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, None, max_words, selector, vocab_size)
        self._fractions = self._model.budgets if budgets is None else checked_fractions(budgets)
        self._sizes = [] if vocab_sizes is None else sorted(set(checked_sizes(vocab_sizes)))
        self._sums: defaultdict[tuple[int | None, str], Any] = defaultdict(float)
        self._labelled = 0
        self._seen = 0

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        labels = [self._model.task.label_in(line) for line in inputs]
        records = [Record.to_answer(line, self._model.task.pairs) for line in inputs]
        new = set(new_rows(records, self._engine.seen))
        sweeps = {size: self._sweep(inputs, size) for size in [None, *self._sizes]}
        outputs = []
        for row, (line, label) in enumerate(zip(inputs, labels, strict=True)):
            if label is not None and row not in new:
                self._seen += 1
                label = None
            self._labelled += label is not None
            output = {"id": line["id"]} if "id" in line else {}
            output |= self._tally(None, sweeps[None][row], label)
            if self._sizes:
                output["vocab_sizes"] = {
                    str(size): self._tally(size, sweeps[size][row], label) for size in self._sizes
                }
            outputs.append(output | {"labelled": self._labelled, "seen": self._seen})
        return outputs

    def check(self, line: JsonDict) -> None:
        super().check(line)
        self._model.task.label_in(line)

    def _sweep(self, lines: list[JsonDict], size: int | None) -> list[dict[str, JsonDict]]:
        """For each line, budget → prediction."""
        rows: list[dict[str, JsonDict]] = [{} for _ in lines]
        for fraction in self._fractions:
            dials = {"budget": fraction} | ({} if size is None else {"vocab_size": size})
            predictions = super().predict_batch_json([line | dials for line in lines])
            for row, prediction in zip(rows, predictions, strict=True):
                prediction.pop("id", None)
                row[str(fraction)] = prediction
        return rows

    def _tally(self, size: int | None, row: dict[str, JsonDict], label: Label | None) -> JsonDict:
        task, total = self._model.task, self._labelled
        if label is not None:
            answers = task.codes([each[task.answer_field] for each in row.values()])
            tallies = task.tallies(answers, task.codes([label] * len(row)))
            for budget, own in zip(row, tallies, strict=True):
                self._sums[size, budget] += own
        sums = {budget: self._sums[size, budget].tolist() for budget in row if total}
        means = {budget: above / max(1, below) for budget, (above, below) in sums.items()}
        return {"predictions": row, task.metric: means}
