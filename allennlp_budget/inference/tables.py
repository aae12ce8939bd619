"""Callers' collections: a list of texts, and a batch of Ray Data as lines and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.records import RECORD_KEYS, TEXT_KEYS
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import LINE_SETTINGS


def listed(texts: Any, caller: str) -> list[Any]:
    """Iterating over a string would give its letters, and over a table its columns' names."""
    if isinstance(texts, str | bytes):
        raise InputError(f"{caller} takes a list of texts; put a single one in a list")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise InputError(f"{caller} takes a list of texts, and not a table; give one column")
    if not isinstance(texts, Iterable):
        raise InputError(f"{caller} takes a list of texts, not {shown(texts)}")
    return list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)


def lines_of(batch: Any) -> list[Row]:
    """From a dict of columns, a pandas frame or an Arrow table."""
    if (names := _names(batch)) is None:
        raise InputError(
            f"expected a batch of columns, not {shown(batch)}; for a list, use predict"
        )
    columns = {
        key: _values(batch[key])
        for key in sorted(RECORD_KEYS - {"label"} | LINE_SETTINGS)
        if key in names
    }
    if TEXT_KEYS.isdisjoint(columns):
        raise InputError(f'expected a column "text", but the batch has {shown(list(names))}')
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def columns_of(batch: Any, outputs: Sequence[Row]) -> dict[str, Any]:
    """An output replaces the batch's own column of its name."""
    keys = dict.fromkeys(key for output in outputs for key in output)
    kept = {key: _kept(batch[key]) for key in _names(batch) if key not in keys}
    return kept | {key: [output.get(key) for output in outputs] for key in keys}


def with_one_type(output: Row, has_top_k: bool) -> Row:
    """Give an output line whose fields Arrow can hold as they are.

    Arrow gives all of a list's items one type, and all of a column's dicts the same keys.
    """
    typed = dict(output)
    if has_top_k:
        typed["probs"] = [{"label": name, "prob": prob} for name, prob in output["probs"].items()]
    for key in output.keys() & {"evidence", "premise_evidence", "hypothesis_evidence"}:
        typed[key] = [dict(zip(("start", "end", "weight"), e, strict=True)) for e in output[key]]
    return typed


def _names(batch: Any) -> Any:
    return getattr(batch, "column_names", None) or getattr(batch, "keys", lambda: None)()


def _kept(column: Any) -> Any:
    """As a list or an array, which is what Ray takes back."""
    if hasattr(column, "to_pylist"):
        return column.to_pylist()
    return column.to_numpy() if hasattr(column, "to_numpy") else column


def _values(column: Any) -> list[Any]:
    if hasattr(column, "to_pylist"):
        column = column.to_pylist()
    elif hasattr(column, "to_numpy"):
        column = column.astype(object).where(column.notna(), None)
    return list(map(_plain, column))


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.ndarray | list):
        return list(map(_plain, cell))
    if isinstance(cell, np.generic):
        # A float32's own digits, or a budget of 0.2 would become a little more.
        cell = float(str(cell)) if isinstance(cell, np.floating) else cell.item()
    return None if cell != cell else cell  # NaN marks an empty cell.
