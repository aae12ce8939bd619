"""Texts that a model was trained on, which are left out of every score."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from allennlp_budget.core.fingerprints import SeenTexts, fingerprint
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.promises.roles import FEWEST_TEXTS
from allennlp_budget.schema.records import Record

SETTINGS, TRAIN, VALID = "settings.json", "train.jsonl", "valid.jsonl"


class TooFewNewTexts(InputError):
    """Training saw so many of some texts that the rest give no figure."""


def new_rows(records: Sequence[Record], seen: SeenTexts | None) -> list[int]:
    """Give the places of the records whose texts training did not see."""
    if seen is None:
        return list(range(len(records)))
    is_seen = seen.has(fingerprint(each.texts) for each in records)
    return (~is_seen).nonzero()[0].tolist()


def check_enough_new(new: int, seen: int) -> None:
    """Refuse the few rows that remain of a training file, but not a file that is only short."""
    if new < min(FEWEST_TEXTS, seen):
        count = f"{seen:,} of these {new + seen:,}" if new else f"all {seen:,} of these"
        raise TooFewNewTexts(
            f"training saw {count} texts, so they cannot show how the model fares; give at least "
            f"{FEWEST_TEXTS} labelled texts that it has not seen"
        )


def run_records(name: str, *places: str) -> list[Record]:
    """Read a file of the run whose folder is, or holds, one of these places, if there is one."""
    paths = [Path(each).expanduser() for each in places]
    for folder in (each for path in paths for each in (path, path.parent)):
        if (folder / SETTINGS).is_file() and (folder / name).is_file():
            # It may be no file of ours.
            with (folder / name).open("rb") as file, suppress(ValueError, TypeError):
                return list(map(Record.of, map(json.loads, file)))
    return []


def seen_in_run(*places: str) -> SeenTexts | None:
    """Stand in for the record that a model in format version 1 or 2 lacks."""
    records = run_records(TRAIN, *places)
    return SeenTexts.of(fingerprint(each.texts) for each in records) if records else None
