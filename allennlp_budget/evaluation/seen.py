"""Texts that a model was trained on, which flatter it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from allennlp_budget.schema.records import Record

SETTINGS, TRAIN = "settings.json", "train.jsonl"
# Published validation sets repeat a few training texts.
_USUAL_REPEATS = 0.02


def seen_warning(model: str, data: str, records: Sequence[Record]) -> str | None:
    """If many are among the training texts of the run whose folder holds the model or the data."""
    paths = [Path(each).expanduser() for each in (model, data)]
    for folder in paths[0], paths[0].parent, paths[1].parent:
        if (folder / SETTINGS).is_file() and (folder / TRAIN).is_file():
            if (seen := _count_in(folder / TRAIN, records)) > _USUAL_REPEATS * len(records):
                return (
                    f"Warning: training saw {seen:,} of these {len(records):,} texts, so new ones "
                    "may fare worse than they show"
                )
            break
    return None


def _count_in(path: Path, records: Sequence[Record]) -> int:
    keys = [(each.texts, repr(each.label)) for each in records]
    with path.open("rb") as file, suppress(ValueError, TypeError):  # It may be no file of ours.
        trained = map(Record.of, map(json.loads, file))
        seen = set(keys).intersection((each.texts, repr(each.label)) for each in trained)
        return sum(key in seen for key in keys)
    return 0
