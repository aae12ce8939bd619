"""The figures of a model that was trained on all its texts, from folds that each held some out."""

from typing import Any

from allennlp_budget.schema.formats import Index, Stored


class StoredCrossValidation(Stored):
    """So many `rows` were each answered by a fit of `part` that had not seen them.

    `scores`, `labels` and `confusions` are as in `evaluate --json`. `abstaining` has the error at
    each share of the texts `answered`, and the least `confidence` among those.
    """

    rows: Index
    part: str
    scores: dict[str, Any]
    labels: dict[str, dict[str, int | float]]
    confusions: list[dict[str, int | str]]
    abstaining: list[dict[str, float]]
