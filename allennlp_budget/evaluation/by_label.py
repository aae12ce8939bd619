"""How each label fares, and which are taken for which."""

from collections import Counter

from allennlp_budget.evaluation.evaluator import Evaluator, Measurement
from allennlp_budget.schema.rows import Row


def by_label(evaluator: Evaluator, measured: Measurement) -> Row:
    """`evaluate --json`'s `labels` and `confusions`. To abstain lowers only recall."""
    task = evaluator.engine.task
    truths = Counter(each.label for each in evaluator.records)
    spelled = {label: str(task.spelled(label)) for label in truths}
    outcomes = zip(evaluator.records, measured.answers.tolist(), measured.is_given, strict=True)
    pairs = Counter((spelled[e.label], task.names[code]) for e, code, given in outcomes if given)
    support = Counter(map(spelled.__getitem__, truths.elements()))
    given = Counter(answer for _, answer in pairs.elements())
    labels = {
        name: {
            "precision": pairs[name, name] / max(1, given[name]),
            "recall": pairs[name, name] / max(1, support[name]),
            "f1": 2 * pairs[name, name] / (given[name] + support[name]),
            "support": support[name],
        }
        for name in sorted(support | given)
    }
    confusions = [
        {"truth": truth, "answer": answer, "count": count}
        for (truth, answer), count in sorted(pairs.items(), key=lambda each: (-each[1], each[0]))
        if truth != answer
    ]
    return {"labels": labels, "confusions": confusions}
