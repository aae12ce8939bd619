"""Texts that a model was trained on, which flatter it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from allennlp_budget.schema.records import Record

SETTINGS, TRAIN = "settings.json", "train.jsonl"
# Published validation sets repeat a few training texts.
_USUAL_REPEATS = 0.02


def training_records(model: str, data: str) -> Iterator[Record]:
    """Those of the run whose folder holds the model or the data, if there is one."""
    paths = [Path(each).expanduser() for each in (model, data)]
    for folder in paths[0], paths[0].parent, paths[1].parent:
        if (folder / SETTINGS).is_file() and (folder / TRAIN).is_file():
            # It may be no file of ours.
            with (folder / TRAIN).open("rb") as file, suppress(ValueError, TypeError):
                yield from map(Record.of, map(json.loads, file))
            return


def are_seen(model: str, data: str, records: Sequence[Record]) -> list[bool]:
    keys = [(each.texts, repr(each.label)) for each in records]
    seen = set(keys).intersection((e.texts, repr(e.label)) for e in training_records(model, data))
    return [key in seen for key in keys]


def seen_warning(seen: Sequence[bool]) -> str | None:
    if sum(seen) <= _USUAL_REPEATS * len(seen):
        return None
    return (
        f"Warning: training saw {sum(seen):,} of these {len(seen):,} texts, so new ones may fare "
        "worse than they show"
    )
