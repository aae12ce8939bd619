"""A Parquet shard. Only its text columns leave Arrow, so the others keep their types exactly."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from allennlp_budget.corpora.filtering.shard import BadRow, Chunk, Mask, Shard, Write
from allennlp_budget.corpora.scoring import Scores
from allennlp_budget.data.columns import Columns
from allennlp_budget.data.layout import SAMPLE_ROWS
from allennlp_budget.data.parquet import batches, opened_parquet, rows_of
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import Row, json_text

_ROW_GROUP_BYTES = 2**25


class ParquetShard(Shard):
    def check(self) -> None:
        with opened_parquet(self.path, str(self.path)) as file:
            if self.score_field in file.schema_arrow.names:
                raise InputError(
                    f"{self.path}: it already has a field {shown(self.score_field)}; name another "
                    "with --score-field"
                )

    def sample(self) -> list[Row]:
        with suppress(InputError, UnicodeError):
            for batch in islice(batches(self.path, str(self.path)), 1):
                return rows_of(batch[:SAMPLE_ROWS])
        return []

    def chunks(self, columns: Columns) -> Iterator[Chunk]:
        number, size = 0, self.path.stat().st_size
        try:
            with opened_parquet(self.path, self.path.name) as file:
                total = file.metadata.num_rows
            for batch in batches(self.path, self.path.name):
                chunk = self._chunk_of(batch, number + 1, columns)
                number += len(batch)
                chunk.position = size * number // max(1, total)
                yield chunk
        except InputError as error:
            yield Chunk(bad=[BadRow(number + 1, f"the rest could not be read ({error})", None)])

    def _chunk_of(self, batch: Any, first: int, columns: Columns) -> Chunk:
        needed = [
            name
            for name in batch.schema.names
            if any(f"{path}.".startswith(f"{name}.") for path in columns.texts)
        ]
        chunk, is_good = Chunk(), []
        for at, row in enumerate(_rows(batch.select(needed))):
            try:
                if row is None:
                    raise InputError("its text is not UTF-8")
                chunk.texts += self.texts_of(row, columns)
                is_good.append(True)
            except InputError as error:
                [whole] = _rows(batch[at : at + 1])
                chunk.bad.append(BadRow(first + at, str(error), json_text(whole)))
                is_good.append(False)
        chunk.rows = batch.filter(is_good) if chunk.bad else batch
        return chunk

    @contextmanager
    def writing(self, path: Path) -> Iterator[Write]:
        import pyarrow
        from pyarrow.parquet import ParquetWriter

        with opened_parquet(self.path, str(self.path)) as file:
            schema = file.schema_arrow.append(pyarrow.field(self.score_field, pyarrow.float64()))
            codec = file.metadata.row_group(0).column(0).compression if file.num_row_groups else ""
        waiting: list[Any] = []
        size = 0

        def flush() -> None:
            writer.write_table(pyarrow.Table.from_batches(waiting, schema))
            waiting.clear()

        def write(chunk: Chunk, chosen: Mask, scores: Scores) -> None:
            nonlocal size
            if chosen.any():
                arrays = [*chunk.rows.filter(chosen).columns, pyarrow.array(scores[chosen])]
                waiting.append(pyarrow.RecordBatch.from_arrays(arrays, schema=schema))
                if (size := size + waiting[-1].nbytes) > _ROW_GROUP_BYTES:
                    flush()
                    size = 0

        codec = {"": "snappy", "UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(codec, codec)
        with ParquetWriter(path, schema, compression=codec) as writer:
            yield write
            if waiting:
                flush()


def _rows(batch: Any) -> list[Row | None]:
    """Give None for a row with a string that is not UTF-8."""
    try:
        return list(rows_of(batch)) if batch.num_columns else [{}] * len(batch)
    except UnicodeDecodeError:
        if len(batch) == 1:
            return [None]
        return [row for at in range(len(batch)) for row in _rows(batch[at : at + 1])]
