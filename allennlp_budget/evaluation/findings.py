"""Everything that the report shows."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.evaluation.evaluator import BUDGETS, Evaluator, Measurement, Trial
from allennlp_budget.evaluation.mistakes import Mistake, mistakes_in
from allennlp_budget.evaluation.promise_costs import certified, is_clearly_broken
from allennlp_budget.evaluation.recommendation import LARGEST_DROP, most_accurate, recommended
from allennlp_budget.evaluation.seen import new_rows
from allennlp_budget.evaluation.timing import Job
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings

CONTROLS = {"first": "First words", "random": "Random words"}
_CONTROL_BUDGETS = 0.05, 0.1, 0.2, 0.3, 0.5
_VOCAB_SIZES = 30, 100, 300, 1000, 3000, 10_000
_MISTAKES, _MISTAKES_OF_A_TRANSFORMER, _MISTAKES_FOR_A_LABEL = 60, 15, 4
_FAR_FASTER = 4
_MOST_ERROR = 50
_RECALLS, _RECALL_LABELS = (80, 90, 95, 99), 4
_EXAMPLES_OF_EACH_KIND = 3
_EXAMPLE_CHARACTERS = 1200


@dataclass(frozen=True)
class Example:
    record: Record
    outputs: list[Prediction]
    """One for each budget."""


@dataclass(frozen=True)
class Findings:
    engine: Engine
    rows: int
    seen: int
    unseen: Counter[str]
    budgets: list[Trial]
    """They rise to the whole text."""
    autos: list[Trial]
    """Each of the frontier's policies, from the most accurate on."""
    peer: Trial | None
    best: Trial
    """The most accurate policy."""
    advice: Trial
    controls: dict[str, list[Row]]
    by_vocab_size: list[Row]
    max_errors: list[Row]
    min_recalls: list[Row]
    """What each of some certified promises does here."""
    by_label: Row
    mistakes: list[Mistake]
    wrong_texts: int
    examples: list[Example]

    @property
    def is_speed_a_choice(self) -> bool:
        """Whether a faster setting would be felt. If not, the mistakes matter more."""
        is_far_faster = self.advice.speed.median >= _FAR_FASTER * self.best.speed.median
        return self.advice is not self.best and (is_far_faster or not self._is_looked_up)

    @property
    def _is_looked_up(self) -> bool:
        parts = self.engine.parts
        return parts.transformer is None and isinstance(parts.word_network, TableNetwork | None)


def gather(evaluator: Evaluator, train: Sequence[Record] = ()) -> Findings:
    """`train` has the model's training texts, for the linear peer."""
    engine = evaluator.engine
    task, dials = engine.task, engine.dials
    controls = [name for name in CONTROLS if name in dials.scorers]
    least = dials.pieces.least_size if dials.pieces else 0
    sizes = [size for size in _VOCAB_SIZES if least <= size < dials.full_size]
    policies = _policies(evaluator)
    total = len(BUDGETS) + len(policies) + len(controls) * len(_CONTROL_BUDGETS) + len(sizes) + 3
    with tqdm(desc="Measuring", total=total, leave=False, disable=None) as bar:

        def at(settings: Settings) -> Measurement:
            bar.update()
            return evaluator.at(settings)

        whole = at(Settings(1))
        tried = [*(at(Settings(each)).trial() for each in BUDGETS[:-1]), whole.trial()]
        tried += [at(each).trial() for each in policies]
        by_control = {
            CONTROLS[name]: [at(Settings(e, selector=name)).figures for e in _CONTROL_BUDGETS]
            for name in controls
        }
        by_size = [at(Settings(1, vocab_size=e)).figures | {"vocab_size": e} for e in sizes]
        peers = _peers(evaluator, train)
        bar.update()
        tried = evaluator.timed(tried, peers)
        bar.update()
        most = _MISTAKES_OF_A_TRANSFORMER if engine.pieces else _MISTAKES
        mistakes, wrong_texts = mistakes_in(evaluator, whole, most, _MISTAKES_FOR_A_LABEL)
        by_label = evaluator.by_label(whole) if task.has_classes else {}
        max_errors = _max_errors(evaluator)
        min_recalls = _min_recalls(evaluator, by_label.get("labels", {}))
    budgets, autos = tried[: len(BUDGETS)], tried[len(BUDGETS) :][: len(policies)]
    careful = [each for each in autos if _is_careful(each.settings)]
    return Findings(
        engine=engine,
        rows=len(evaluator),
        seen=evaluator.seen,
        unseen=evaluator.unseen,
        budgets=budgets,
        autos=autos,
        peer=tried[-1] if peers else None,
        best=most_accurate(task, budgets, careful),
        advice=recommended(task, budgets, careful, evaluator.distinct),
        controls={name: [*own, whole.figures] for name, own in by_control.items()},
        by_vocab_size=[*by_size, whole.figures | {"vocab_size": dials.full_size}],
        max_errors=max_errors,
        min_recalls=min_recalls,
        by_label=by_label,
        mistakes=mistakes,
        wrong_texts=wrong_texts,
        examples=_examples(evaluator, budgets),
    )


def _policies(evaluator: Evaluator) -> list[Settings]:
    """Each under the least round drop that gets it. An uncertified one is plain auto."""
    frontier, found = evaluator.engine.frontier, dict[float, Settings]()
    if frontier is None or not (drops := evaluator.drops()):
        return [Settings(AUTO)] * (frontier is not None)
    for drop in sorted(drops, key=lambda each: each == 0.25):
        bound = frontier.within(drop).max_drop
        found.setdefault(bound, Settings(max_drop=bound if drop == 100 else drop))
    return [found[bound] for bound in sorted(found)]


def _max_errors(evaluator: Evaluator) -> list[Row]:
    """Give each whole percent from the strictest that is certified, until all is answered."""
    rows: list[Row] = []
    promises = (Settings(max_error=percent) for percent in range(1, _MOST_ERROR + 1))
    for promise in certified(evaluator.engine, promises):
        cost = evaluator.under(promise)
        is_broken = is_clearly_broken(promise, cost, evaluator.distinct)
        rows.append(cost | {"max_error": promise.max_error, "is_broken": is_broken})
        if rows[-1]["answered"] > 0.995:
            break
    return rows


def _min_recalls(evaluator: Evaluator, labels: Row) -> list[Row]:
    """Give the round recalls that are certified for the labels that are missed most."""
    found: list[list[Row]] = []
    for label in sorted(labels, key=lambda name: labels[name]["recall"]):
        promises = (Settings(min_recall={label: percent}) for percent in _RECALLS)
        rows = [
            evaluator.under(each)["caught"][label] | {"label": label, "min_recall": percent}
            for each in certified(evaluator.engine, promises if labels[label]["support"] else ())
            for _, percent in each.min_recall
        ]
        # A promise that changes no answer is worth showing only if it is the highest.
        changing = [row for row in rows if row["recall"] > labels[label]["recall"]]
        found += [changing or rows[-1:]] * bool(rows)
        if len(found) == _RECALL_LABELS:
            break
    return [row for rows in found for row in rows]


def _is_careful(settings: Settings) -> bool:
    return settings.max_drop is not None and settings.max_drop <= LARGEST_DROP


def _peers(evaluator: Evaluator, train: Sequence[Record]) -> list[tuple[Trial, Job]]:
    """The one that `train` prints, if it can be fitted here."""
    task, records = evaluator.engine.task, evaluator.records
    if not train or new_rows(train, evaluator.engine.seen):  # They are another model's texts.
        return []
    from allennlp_budget.evaluation.baseline import baseline_of, texts_in
    from allennlp_budget.evaluation.plain_linear import linear_answers

    try:
        model = baseline_of(task, train)
    except (ValueError, TypeError):  # No word repeats, or they are another model's texts.
        return []

    def answer(own: Sequence[Record]) -> object:
        return (model.decision_function if task.has_classes else model.predict)(texts_in(own))

    start = time.perf_counter()
    answers = linear_answers(task, model, texts_in(records), evaluator.truths)
    guess = len(records) / (time.perf_counter() - start)
    figures = task.scores(answers, evaluator.truths, evaluator.distinct)
    return [(Trial(Settings(), figures, task.measure(answers, evaluator.truths)), (answer, guess))]


def _examples(evaluator: Evaluator, budgets: Sequence[Trial]) -> list[Example]:
    """Some that a small budget does no harm to, and some that it spoils."""
    task, records = evaluator.engine.task, evaluator.records
    small, whole = ((1 if task.sign == "+" else -1) * budgets[at].measures for at in (1, -1))
    is_good, is_spoilt = whole >= np.median(whole), whole - small > whole.std()
    sizes = [sum(map(len, record.texts)) for record in records]
    chosen = []
    for kind in is_good & ~is_spoilt, is_good & is_spoilt:
        rows = kind.nonzero()[0].tolist()
        random.Random(0).shuffle(rows)
        rows.sort(key=lambda row: max(sizes[row], _EXAMPLE_CHARACTERS) if sizes[row] else np.inf)
        chosen += [records[row] for row in rows[:_EXAMPLES_OF_EACH_KIND]]
    outputs = [evaluator.engine.predict(chosen, Settings(budget)) for budget in BUDGETS]
    return [Example(record, own) for record, *own in zip(chosen, *outputs, strict=True)]
