"""A Parquet file's rows."""

import json
from pathlib import Path

from allennlp_budget.data.layout import Table
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError
from allennlp_budget.extras import need_extra

_BATCH_ROWS = 1024


def table(path: Path, name: str) -> Table:
    need_extra("parquet", f"{name}: Parquet", "pyarrow")
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def records(_: Notes) -> Numbered:
        try:
            with ParquetFile(path, page_checksum_verification=True) as file:
                batches = (each.to_pylist() for each in file.iter_batches(_BATCH_ROWS))
                # Dates, decimals and bytes become the text that a CSV would have.
                plain = (json.loads(json.dumps(each, default=_text)) for each in batches)
                yield from enumerate((row for own in plain for row in own), start=1)
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name}: could not read the Parquet file ({cause})") from None

    return Table("Parquet", records, "row")


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
