"""The training texts: where they are, and what reads them."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField

from allennlp_budget.components.readers.fields import record_in, words_in
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.core.fingerprints import fingerprint, fingerprint_of_words
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class Texts:
    reader: DatasetReader
    path: Any
    unlabelled_paths: Any = None
    held_out: Sequence["Texts"] = ()
    """The validation and test texts, which must stay new to the model."""

    def base(self, needed_by: str) -> LabelledTextsReader:
        base = self.reader.base_reader if isinstance(self.reader, FragmentReader) else self.reader
        if not isinstance(base, LabelledTextsReader):
            raise ConfigurationError(f'"{needed_by}" needs the reader "labelled_texts"')
        return base

    def at(self, path: Path, task: str) -> "Texts":
        """The same fragments, of a file that training wrote."""
        own = LabelledTextsReader(task)
        is_wrapped = isinstance(self.reader, FragmentReader)
        return Texts(self.reader.with_base(own) if is_wrapped else own, str(path))  # type: ignore[attr-defined]

    def all_instances(self) -> Iterator[Instance]:
        """Read every text, and not only this worker's shard."""
        reader = _unsharded(self.reader)
        if isinstance(reader, FragmentReader):
            reader = reader.with_base(_unsharded(reader.base_reader))
        return reader.read(self.path)

    def labelled(self) -> list[Record]:
        return list(filter(None, map(record_in, self.base("teacher").read(self.path))))

    @cached_property
    def unlabelled(self) -> list[Record]:
        """Whatever labels their files have are left out, and so are the held-out texts."""
        if not (paths := self.unlabelled_paths):
            return []
        held_out = {
            fingerprint_of_words(words_in(instance).values())
            for texts in self.held_out
            for instance in texts.all_instances()
        }
        return [
            Record(each.texts, phrases=each.phrases)
            for path in ([paths] if isinstance(paths, str) else paths)
            for each in self.base("unlabelled_data_path").without_labels(path)
            if fingerprint(each.texts) not in held_out
        ]

    def unlabelled_instances(self) -> Iterator[Instance]:
        for record in self.unlabelled:
            instance = self.reader.text_to_instance(*record.texts)
            instance.add_field("record", MetadataField(record.row()))
            self.reader.apply_token_indexers(instance)
            yield instance


def _unsharded(reader: DatasetReader) -> DatasetReader:
    whole = copy.copy(reader)
    whole._set_distributed_info(None)
    whole.shard_iterable = iter  # type: ignore[method-assign, assignment]
    return whole
