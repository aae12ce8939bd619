"""A Parquet file's rows. A few hundred bytes can unpack to gigabytes, so sizes come first."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp_budget.data import unpacking
from allennlp_budget.data.layout import Table
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError
from allennlp_budget.extras import need_extra
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, Row

_BATCH_ROWS = 1024
_BATCH_BYTES = 2**24
_VALUE_BYTES = 8  # Even a null takes so many in a Python list.
_MOST_ROW_BYTES = 8 * MAX_TEXT_CHARACTERS


def table(path: Path, name: str) -> Table:
    with opened_parquet(path, name) as file:
        features = _features(file.schema_arrow.metadata or {})

    def records(_: Notes) -> Numbered:
        rows = (row for batch in batches(path, name) for row in rows_of(batch))
        if features:
            rows = (_with_class_names(row, features) for row in rows)
        return enumerate(rows, start=1)

    return Table("Parquet", records, "row", is_nested=True)


@contextmanager
def opened_parquet(path: Path, name: str, **options: Any) -> Iterator[Any]:
    """Give a `ParquetFile` that reads a page at a time. Its errors become one line."""
    need_extra("parquet", f"{name}: Parquet", "pyarrow")
    import pyarrow
    from pyarrow.parquet import ParquetFile

    options |= {"buffer_size": 2**20, "pre_buffer": False, "page_checksum_verification": True}
    try:
        with ParquetFile(path, **options) as file:
            yield file
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: could not read the Parquet file ({cause})") from None


def batches(path: Path, name: str) -> Iterator[Any]:
    """Give its Arrow batches, each with as many rows as are sure to take little memory."""
    with opened_parquet(path, name) as file:
        for group, row_bytes in enumerate(_row_sizes(path, name)):
            count = max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / row_bytes)))
            yield from file.iter_batches(count, [group], use_threads=False)


def rows_of(batch: Any) -> list[Row]:
    """Dates, decimals and bytes become the text that a CSV would have."""
    rows: list[Row] = json.loads(json.dumps(batch.to_pylist(), default=_text))
    return rows


def check_unpacked_size(path: Path, name: str) -> None:
    """Refuse a file that is too large to hold."""
    with opened_parquet(path, name) as file:
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    unpacking.check_size(sum(map(_stored_bytes, groups)), name)
    sizes = zip(groups, _row_sizes(path, name), strict=True)
    if sum(group.num_rows * row_bytes for group, row_bytes in sizes) > unpacking.MAX_UNPACKED_BYTES:
        size = 0  # That was only a bound.
        for batch in batches(path, name):
            unpacking.check_size(size := size + batch.nbytes, name)


def _row_sizes(path: Path, name: str) -> Iterator[float]:
    """For each row group, give a row's mean size if every string were its dictionary's longest."""
    with opened_parquet(path, name) as file:
        strings = [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY"]
    with opened_parquet(path, name, read_dictionary=strings) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            unpacking.check_size(_stored_bytes(group), name)
            rows = max(1, group.num_rows)
            size = _stored_bytes(group) / rows
            for chunk in map(group.column, range(group.num_columns)):
                is_coded = chunk.path_in_schema in strings and chunk.has_dictionary_page
                if is_coded and size <= _MOST_ROW_BYTES:
                    # The first row brings the whole dictionary with it.
                    first = next(file.iter_batches(1, [number], [chunk.path_in_schema]), None)
                    longest = _longest(first.column(0)) if first else 0
                    size += longest * chunk.num_values / rows
            if size > _MOST_ROW_BYTES:
                raise InputError(
                    f"{name}: a row unpacks to over the limit of {_MOST_ROW_BYTES:,} bytes"
                )
            yield max(1, size)


def _stored_bytes(group: Any) -> int:
    chunks = map(group.column, range(group.num_columns))
    return sum(each.total_uncompressed_size + _VALUE_BYTES * each.num_values for each in chunks)


def _longest(array: Any) -> int:
    """Give the bytes of the longest string in any dictionary of a nested array."""
    import pyarrow.compute

    if hasattr(array, "dictionary"):
        return pyarrow.compute.max(pyarrow.compute.binary_length(array.dictionary)).as_py() or 0
    if hasattr(array, "field"):
        return max(map(_longest, array.flatten()), default=0)
    return _longest(array.values) if hasattr(array, "values") else 0


def _features(metadata: dict[bytes, bytes]) -> Row:
    """Give Hugging Face's description of the columns, if it names any classes."""
    text = metadata.get(b"huggingface", b"")
    try:
        return dict(json.loads(text)["info"]["features"]) if b"ClassLabel" in text else {}
    except (ValueError, KeyError, TypeError):
        return {}


def _with_class_names(value: Any, feature: Any) -> Any:
    """Give a class's name for its number. -1 is no label."""
    if isinstance(value, list) and isinstance(feature, list | dict) and feature:
        item = feature[0] if isinstance(feature, list) else feature.get("feature")
        return [_with_class_names(each, item) for each in value]
    if not isinstance(feature, dict):
        return value
    if isinstance(value, dict):
        return {key: _with_class_names(each, feature.get(key)) for key, each in value.items()}
    names = feature.get("names") if feature.get("_type") == "ClassLabel" else None
    if type(value) is not int or not isinstance(names, list) or value >= len(names):
        return value
    return None if value < 0 else names[value]


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
