"""A set of texts: where they are, and what reads them."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader

from allennlp_budget.components.readers.fields import line_of
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row


@dataclass(frozen=True)
class Texts:
    reader: DatasetReader
    path: Any

    @property
    def base_reader(self) -> DatasetReader:
        """The reader of the whole texts."""
        return self.reader.base_reader if isinstance(self.reader, FragmentReader) else self.reader

    def own_reader(self, needed_by: str) -> LabelledTextsReader:
        """Give the base reader, for a key of the config that works with no other."""
        if not isinstance(self.base_reader, LabelledTextsReader):
            raise ConfigurationError(f'"{needed_by}" needs the reader "labelled_texts"')
        return self.base_reader

    def replaced_by(self, records: Sequence[Record]) -> "Texts":
        """Give these records, to be read and cut as the config's reader would."""
        base = _InMemory(records, max_instances=self.base_reader.max_instances)
        if isinstance(self.reader, FragmentReader):
            return Texts(self.reader.with_base(base), self.path)
        return Texts(base, self.path)

    def records(self) -> Iterator[Record]:
        """Read every text, and not only this worker's shard."""
        base = self.base_reader
        if self.reader.max_instances is None and base.max_instances is None:
            if isinstance(base, _InMemory):
                return iter(base.records)
            if type(base)._read is LabelledTextsReader._read:
                return map(Record.of, base.rows(self.path))  # type: ignore[attr-defined]
        reader = _unsharded(self.reader)
        if isinstance(reader, FragmentReader):
            reader = reader.with_base(_unsharded(base))
        return (Record.of(line_of(instance)) for instance in reader.read(self.path))


class _InMemory(LabelledTextsReader):
    """Reads records that training holds, whatever path it is given."""

    def __init__(self, records: Sequence[Record], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.records = records

    def rows(self, file_path: Any) -> Iterator[Row]:
        return map(Record.row, self.records)

    def without_labels(self, file_path: Any) -> Sequence[Record]:
        return self.records


def _unsharded(reader: DatasetReader) -> DatasetReader:
    whole = copy.copy(reader)
    whole._set_distributed_info(None)
    whole.shard_iterable = iter  # type: ignore[method-assign, assignment]
    return whole
