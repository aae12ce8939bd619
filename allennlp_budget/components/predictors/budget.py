from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.fields import line_of
from allennlp_budget.errors import InputError, located
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import parse_row
from allennlp_budget.schema.settings import Settings


@Predictor.register("budget")
class BudgetPredictor(Predictor):
    """From raw text to label, reading only the words that the budget allows.

    Registered as a `Predictor` with name "budget". It builds no `Instance`: a dropped word costs
    one look-up. `budget`, `max_words`, `vocab_size` and `selector` replace the model's values,
    and an input line's own values replace these. `max_drop`, `max_error`, `min_recall`,
    `top_k` and `explain` are those of `Classifier.predict`.
    """

    _model: BudgetedModel

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        budget: float | str | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        vocab_size: int | None = None,
        max_drop: float | None = None,
        max_error: float | dict[str, float] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        min_recall: dict[str, float] | None = None,
    ) -> None:
        if not isinstance(model, BudgetedModel):
            raise InputError(f"this predictor needs a budgeted model, not {type(model).__name__}")
        super().__init__(model, dataset_reader, frozen)
        dials = budget, max_words, vocab_size, selector
        self._settings = Settings(*dials, max_drop, max_error, top_k, explain, min_recall)
        self._engine = model.engine()
        self._engine.cascade(self._settings)  # Checks them.
        self._lines_loaded = 0

    def load_line(self, line: str) -> JsonDict:
        # AllenNLP skips blank lines unseen, so this count can fall behind the file's.
        self._lines_loaded += 1
        with located(f"input {self._lines_loaded}"):
            row = parse_row(line)
            self.check(row)
        return row

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        records = [Record.to_answer(line, self._engine.task.pairs) for line in inputs]
        return self._engine.output_lines(records, self._settings)

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self.predict_batch_json([line_of(instance) for instance in instances])

    def check(self, line: JsonDict) -> None:
        self._engine.record_of(line, self._settings)
