"""Texts that a model was trained on, which flatter it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from allennlp_budget.schema.records import Record

SETTINGS, TRAIN = "settings.json", "train.jsonl"
# Published validation sets repeat a few training texts.
_USUAL_REPEATS = 0.02


def are_seen(model: str, data: str, records: Sequence[Record]) -> list[bool]:
    """Which are among the training texts of the run whose folder holds the model or the data."""
    paths = [Path(each).expanduser() for each in (model, data)]
    keys = [(each.texts, repr(each.label)) for each in records]
    for folder in paths[0], paths[0].parent, paths[1].parent:
        if (folder / SETTINGS).is_file() and (folder / TRAIN).is_file():
            # It may be no file of ours.
            with (folder / TRAIN).open("rb") as file, suppress(ValueError, TypeError):
                trained = map(Record.of, map(json.loads, file))
                seen = set(keys).intersection((each.texts, repr(each.label)) for each in trained)
                return [key in seen for key in keys]
            break
    return [False] * len(records)


def seen_warning(seen: Sequence[bool]) -> str | None:
    if sum(seen) <= _USUAL_REPEATS * len(seen):
        return None
    return (
        f"Warning: training saw {sum(seen):,} of these {len(seen):,} texts, so new ones may fare "
        "worse than they show"
    )
