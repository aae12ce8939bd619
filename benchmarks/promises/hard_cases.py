"""How often `max_error` is broken where the validation rows are not simply new texts.

The split is part of what is tested, so each draw trains a model of its own. An SVM on words stands
in for ours, since a promise must hold for any classifier. The rest is what `train` runs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from allennlp_budget.core.fingerprints import SeenTexts, draw, fingerprint
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.evaluation.promises.certifying import Evidence, certified
from allennlp_budget.evaluation.promises.ordering import proposals_of
from allennlp_budget.evaluation.promises.roles import Roles, roles_of
from allennlp_budget.fitting.split import split
from allennlp_budget.inference.abstention import RISK, least_levels
from allennlp_budget.inference.repeats import CERTIFYING_SHARE
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.schema.frontier_format import StoredDials
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from benchmarks.harness.data import Example, examples
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.promises.traffic import Traffic, even, long_tailed, with_stock_text
from benchmarks.promises.uncorrected import claims_of

_STAGE = LinearStage(NgramModel(np.zeros(0, np.int64), np.zeros((0, 1)), np.zeros(1, np.float32)))
_DIALS = StoredDials(2000, None, "words", "per_text", "word", "within_budget")

Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    traffic: Traffic
    rows: int
    max_error: float
    copies: int = 1
    """How often the file has each row."""
    validates_on_all: bool = False
    """Whether the validation rows are the whole file, in capitals."""


def hard_cases(run: Run) -> Rows:
    def pool(data: str) -> list[Example]:
        return [each for part in ("train", run.part) for each in examples(run.cache, data, part)]

    news, commands = even(pool("ag_news")), pool("snips")
    cases = {
        "The training file, in capitals": Case(news, 5000, 10, validates_on_all=True),
        **{f"Each text {n} times": Case(news, 5000, 10, copies=n) for n in (2, 3, 5)},
        "15% of the rows `[deleted]`": Case(with_stock_text(commands), 5000, 3),
        "300 long-tailed labels": Case(long_tailed(commands, pool("clinc150")), 2000, 8),
    }
    return {
        f"{name}, max error {case.max_error}; {rule}": figures
        for name, case in cases.items()
        for rule, figures in over_draws(case, run.flags.draws).items()
    }


def over_draws(case: Case, draws: int) -> Rows:
    texts = [each.texts[0] for each in case.traffic.records]
    features = TfidfVectorizer(use_idf=False, binary=True).fit_transform(texts)
    places = {text.upper(): place for place, text in enumerate(texts)}
    found: defaultdict[str, list[Figures]] = defaultdict(list)
    for seed in range(draws):
        for rule, figures in _one_draw(case, features, places, seed):
            found[rule].append(figures)
    return {rule: {k: fmean(e[k] for e in own) for k in own[0]} for rule, own in found.items()}


def _one_draw(
    case: Case, features: Any, places: dict[str, int], seed: int
) -> Iterator[tuple[str, Figures]]:
    """`features` has a row for each text of the traffic, at the place of its capitals."""
    records, chances = case.traffic.drawn(case.rows, seed)
    train, valid = split(Classification([]), records * case.copies, seed)
    if case.validates_on_all:
        valid = [Record((each.texts[0].upper(),), each.label) for each in records]
    counts = Counter((places[each.texts[0].upper()], str(each.label)) for each in train)
    rows, labels = zip(*counts, strict=True)
    svm = LinearSVC(dual=not case.traffic.stock, tol=0.01, random_state=0)
    svm.fit(features[list(rows)], labels, np.divide(list(counts.values()), case.copies))
    task = Classification(svm.classes_.tolist())
    logits = svm.decision_function(features).astype(np.float32)

    def sample_of(given: Sequence[Record], at: Any) -> Sample:
        truths = task.codes([str(each.label) for each in given])
        return Sample(task, truths, {_STAGE: logits[at]}, {_STAGE: np.ones(len(given))})

    tested = sample_of(valid, [places[each.texts[0].upper()] for each in valid])
    later = sample_of(case.traffic.records, slice(None))
    seen = SeenTexts.of(fingerprint(each.texts) for each in train)
    rules = {"Certified": roles_of(valid, seen), "Row by row": _row_by_row(train, valid)}
    for rule, roles in rules.items():
        yield rule, _judged(tested, roles, case.max_error, later, chances)


def _row_by_row(train: Sequence[Record], valid: Sequence[Record]) -> Roles:
    """The rule of format version 2: each row counts, unless training has its very text, or lacks
    its label."""
    texts, labels = {each.texts for each in train}, {each.label for each in train}
    roles = Roles([], [], [], [])
    for row, record in enumerate(valid):
        if record.texts not in texts and record.label in labels:
            is_certifying = draw(fingerprint(record.texts), "role") < CERTIFYING_SHARE
            (roles.certifying if is_certifying else roles.choosing).append(row)
    return roles


def _judged(
    tested: Sample, roles: Roles, max_error: float, later: Sample, chances: NDArray[np.float64]
) -> Figures:
    """Certify a threshold, and see what it does to the later traffic. A refusal answers nothing."""
    chooser = tested.take(roles.choosing)
    proposals = proposals_of(chooser, len(roles.certifying))
    evidence = Evidence(*map(tested.take, (roles.certifying, roles.copies, roles.seen)))
    stored = certified(proposals, chooser, evidence, _DIALS).stored
    try:
        least = least_levels(
            stored.tallies[0], float(max_error), tested.task.names, stored.texts, RISK
        )
    except InputError:
        return {"broken": False, "answers": 0}
    levels, is_wrong = claims_of(later, proposals[0].policy)
    answered = chances * (levels >= least.max())
    is_broken = 100 * answered @ is_wrong > max_error * answered.sum()
    return {"broken": bool(is_broken), "answers": float(answered.sum())}
