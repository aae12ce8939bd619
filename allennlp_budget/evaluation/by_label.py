"""How each label fares, and which are taken for which."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from allennlp_budget.schema.rows import Row


def by_label(truths: Iterable[set[str]], answers: Iterable[set[str]]) -> Row:
    """`evaluate --json`'s `labels` and `confusions`. To abstain lowers only recall.

    A confusion is a label that a text has and is not given, with one that it is given wrongly.
    """
    support, given, right = Counter[str](), Counter[str](), Counter[str]()
    pairs: Counter[tuple[str, str]] = Counter()
    for truth, answer in zip(truths, answers, strict=True):
        support.update(truth)
        given.update(answer)
        right.update(truth & answer)
        pairs.update(product(truth - answer, answer - truth))
    labels = {
        name: {
            "precision": right[name] / max(1, given[name]),
            "recall": right[name] / max(1, support[name]),
            "f1": 2 * right[name] / (given[name] + support[name]),
            "support": support[name],
        }
        for name in sorted(support | given)
    }
    confusions = [
        {"truth": truth, "answer": answer, "count": count}
        for (truth, answer), count in sorted(pairs.items(), key=lambda each: (-each[1], each[0]))
    ]
    return {"labels": labels, "confusions": confusions}
