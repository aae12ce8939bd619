"""From validation texts to an export's cascade."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from more_itertools import chunked

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.export.policy import Reader, choose, least_provable_drop
from allennlp_budget.inference.cascade import Cascade
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.records import Record

_BUDGETS = 0.1, 0.2, 0.3, 0.5, 1.0
# Costs count the words or pieces that go through the network. They are fixed, and not timed, so
# that the same data always gives the same policy.
_LINEAR_COST_OF_A_WORD = 0.02
_LINEAR_COST_IN_PIECES = 0.001
_NETWORK_COST_OF_A_TEXT = 2


def calibrated(
    engine: Engine,
    linear: NgramModel | None,
    valid: Sequence[Record],
    max_drop: float,
    say: Callable[[str], None],
) -> tuple[Cascade, dict[str, Any]]:
    """The cascade, and what the manifest should tell of it."""
    batches, names = [engine.read(each) for each in chunked(valid, 512)], engine.answers.names
    readers = []
    if linear is not None:
        logits = np.concatenate([linear.logits(batch.word_ids) for batch in batches])
        words = np.concatenate([batch.word_ids.lengths for batch in batches])
        cost = _LINEAR_COST_IN_PIECES if engine.dials.pieces else _LINEAR_COST_OF_A_WORD
        readers.append(Reader(None, logits, cost * words))
    for budget in _BUDGETS:
        cuts = [batch.cut(engine.dials.reading(budget)) for batch in batches]
        words = np.concatenate(list(map(_sizes, cuts))).astype(float)
        logits = np.concatenate(list(map(engine.network, cuts)))
        readers.append(Reader(budget, logits, words + _NETWORK_COST_OF_A_TEXT))
    row_of = {name: row for row, name in enumerate(names)}
    truths = np.array([row_of.get(known_spelling(each["label"], row_of), -1) for each in valid])

    choice = choose(readers, truths, max_drop)
    cascade = Cascade(choice.stages, linear if choice.stages[0].budget is None else None)
    readings = [engine.dials.reading(stage.budget) for stage in cascade.stages]
    answered: Counter[str] = Counter()
    for batch in batches:
        for verdict in cascade.run(batch, readings, engine.network):
            answered[verdict.stage.name] += int(verdict.is_sure.sum())
    shares = {stage.name: answered[stage.name] / len(valid) for stage in cascade.stages}
    say(
        f"Auto: {choice.accuracy:.1%} on {len(valid):,} texts, where the most accurate policy has "
        f"{choice.best_accuracy:.1%}; "
        + ", ".join(f"{name} answers {share:.1%}" for name, share in shares.items())
    )
    if (least := least_provable_drop(len(valid))) > max_drop:
        say(
            f"The validation set is too small to tell: {len(valid):,} texts cannot rule out a drop "
            f"of {least:.2f} points, so auto takes the careful way; give more, or raise --max-drop"
        )
    elif choice.cost > 2 * choice.cheapest_cost:
        say(
            f"A policy at {choice.cheapest_cost / choice.cost:.0%} of this cost may be as good, "
            "but the validation set is too small to tell"
        )
    return cascade, {
        "max_drop": max_drop,
        "accuracy": choice.accuracy,
        "shares": shares,
        "best_accuracy": choice.best_accuracy,
        "best_stages": list(map(asdict, choice.best_stages)),
    }


def _sizes(fragments: Fragments) -> Sequence[int]:
    return list(map(len, fragments.encodings)) or fragments.kept.lengths.tolist()
