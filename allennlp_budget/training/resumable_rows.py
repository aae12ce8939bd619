"""A slow file of JSON lines, which an interrupted run goes on writing."""

import json
import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from more_itertools import chunked

from allennlp_budget.schema.records import Record

_CHUNK = 256


def write_labelled(
    path: Path,
    records: Iterable[Record],
    label: Callable[[list[Record]], Iterable[Record]],
    report: Callable[[int], None],
) -> None:
    """`label` gives one record for each. `report` hears how many are written."""
    unfinished = path.with_suffix(".unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    done = _whole_lines(unfinished)
    with unfinished.open("a", encoding="utf-8") as file:
        report(done)
        for chunk in chunked(islice(records, done, None), _CHUNK):
            file.writelines(json.dumps(each.row()) + "\n" for each in label(chunk))
            file.flush()
            done += len(chunk)
            report(done)
    unfinished.replace(path)


def _whole_lines(path: Path) -> int:
    """How many there are. Half a line at the end is cut off."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        sizes = [len(line) for line in file if line.endswith(b"\n")]
    os.truncate(path, sum(sizes))
    return len(sizes)
