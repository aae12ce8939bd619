"""The model that a labelling job leaves for later texts."""

from collections.abc import Sequence

import numpy as np

from allennlp_budget.corpora.labelling.guesser import Places, sample_of
from allennlp_budget.corpora.labelling.rounds import UNKNOWN, Outcome
from allennlp_budget.fitting.linear_stage import LinearSettings
from allennlp_budget.fitting.linear_training import train_linear_model
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification


def final_model(
    texts: Sequence[str], names: list[str], answers: Places, outcome: Outcome
) -> Engine:
    """Fit a linear model to the labeller's answers, and to the guesses for other texts.

    A guess counts as far as it is likely to be right. The model has no figures and no promises,
    since none of these labels is a fair test of it.
    """
    guesses = outcome.guesses
    called = np.flatnonzero(answers >= 0).tolist()
    records = [Record((texts[text],), names[answers[text]]) for text in called]
    others = np.flatnonzero(answers == UNKNOWN).tolist()
    for record in sample_of([Record((texts[text],), id=text) for text in others]):
        best, second = names[guesses.labels[record.id]], names[guesses.runners_up[record.id]]
        doubt = min(0.49, float(outcome.chances[record.id]))
        records.append(Record(record.texts, best, probs={second: doubt, best: 1 - doubt}))
    model = train_linear_model(Classification(sorted(names)), Parts(records, []), LinearSettings())
    model.cross_validation = None
    return model
