"""The training texts: where they are, and what reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance

from allennlp_budget.components.readers.fields import record_in
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class Texts:
    reader: DatasetReader
    path: Any
    unlabelled_paths: Any = None

    def base(self, needed_by: str) -> LabelledTextsReader:
        base = self.reader.base_reader if isinstance(self.reader, FragmentReader) else self.reader
        if not isinstance(base, LabelledTextsReader):
            raise ConfigurationError(f'"{needed_by}" needs the reader "labelled_texts"')
        return base

    def at(self, copy: Path, task: str) -> "Texts":
        """The same fragments, of a file that training wrote."""
        own = LabelledTextsReader(task)
        is_wrapped = isinstance(self.reader, FragmentReader)
        return Texts(self.reader.with_base(own) if is_wrapped else own, str(copy))  # type: ignore[attr-defined]

    def labelled(self) -> list[Record]:
        return list(filter(None, map(record_in, self.base("teacher").read(self.path))))

    @cached_property
    def unlabelled(self) -> list[Record]:
        """Whatever labels their files have are left out."""
        paths = self.unlabelled_paths or []
        return [
            Record(each.texts, phrases=each.phrases)
            for path in ([paths] if isinstance(paths, str) else paths)
            for each in self.base("unlabelled_data_path").without_labels(path)
        ]

    def unlabelled_instances(self) -> Iterator[Instance]:
        for record in self.unlabelled:
            instance = self.reader.text_to_instance(*record.texts)
            self.reader.apply_token_indexers(instance)
            yield instance
