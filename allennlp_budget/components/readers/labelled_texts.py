from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common.file_utils import cached_path
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.data.fields import MetadataField, TensorField, TextField
from more_itertools import always_iterable

from allennlp_budget.components.readers.fields import (
    ProbsField,
    apply_word_indexers,
    field_names,
    label_field,
)
from allennlp_budget.components.readers.word_tokenizer import WordTokenizer
from allennlp_budget.data import demo_reviews
from allennlp_budget.data.benchmark_sets import (
    Read,
    is_benchmark_set,
    read_benchmark_set,
    read_url,
)
from allennlp_budget.data.labelled import read_labelled, read_unlabelled
from allennlp_budget.data.notes import Format
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.schema.labels import CLASSIFICATION, Label
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks import TASK_KINDS


@DatasetReader.register("labelled_texts")
class LabelledTextsReader(DatasetReader):
    """Reads whole labelled texts, or pairs of them.

    Registered as a `DatasetReader` with name "labelled_texts". The path is a file, a folder, a
    URL, or a named part such as `demo:train`. An instance has the fields `tokens` (or `premise`
    and `hypothesis`) and `label`, and the line that it came from as `record`. If any row of the
    file has a teacher's probabilities, every instance has `probs`, and if it has weights, `weight`.

    A label of the model's is never taken apart at a comma or another separator. The reader finds
    those labels in the vocabulary of its archive or run.

    # Parameters

    task : `str`, optional (default = `"classification"`)
        With "multilabel", a text has any number of labels. With "regression", a label is a number,
        a list of them, or target → number. The model follows its reader.
    text_columns : `list[str]`, optional
    label_column : `str` or `list[str]`, optional
    label_separator : `str`, optional
    header : `int` or `str`, optional
    separator : `str`, optional
    encoding : `str`, optional
        Each of these is found from the file, unless it is given.
    weight_column : `str`, optional
        How much each text counts in training.
    """

    def __init__(
        self,
        task: str = CLASSIFICATION,
        text_columns: Optional[list[str]] = None,
        label_column: Any = None,
        encoding: Optional[str] = None,
        weight_column: Optional[str] = None,
        label_separator: Optional[str] = None,
        header: Any = None,
        separator: Optional[str] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        labels = tuple(map(str, always_iterable(label_column)))
        texts, self.task = tuple(text_columns or ()), task
        self._options = ReadOptions(
            texts,
            labels,
            task,
            encoding,
            weight_column=weight_column,
            header=None if header is None else str(header),
            separator=separator,
            label_separator=label_separator,
        )
        self._format: Format | None = None
        self._tokenizer = WordTokenizer()
        self._take_model_labels()  # An archive's folder is gone by the time that a file is read.

    def _take_model_labels(self) -> None:
        if self.serialization_dir is None:
            return
        path = Path(self.serialization_dir, "vocabulary", f"{TASK_KINDS[self.task].namespace}.txt")
        if path.is_file():
            vocab = Vocabulary()
            vocab.set_from_file(str(path), is_padded=False, namespace="labels")
            labels = tuple(vocab.get_token_to_index_vocabulary("labels"))
            self._options = replace(self._options, known_labels=labels)

    def _read(self, file_path: str | PathLike[str]) -> Iterator[Instance]:
        for row in self.shard_iterable(self.rows(file_path)):
            record = Record.of(row)
            instance = self.text_to_instance(*record.texts, label=record.label)
            instance.add_field("record", MetadataField(row))
            if record.probs is not None:
                instance.add_field("probs", ProbsField(record.probs, record.label))
            if record.weight is not None:
                instance.add_field("weight", TensorField(torch.tensor(record.weight)))
            yield instance

    def rows(self, file_path: str | PathLike[str]) -> Iterable[Row]:
        """Give every labelled line of a file, with no word split yet."""
        self._take_model_labels()  # A run writes its vocabulary after it has made its readers.
        read = partial(read_labelled, options=self._options, file_format=self._format)
        return _rows(str(file_path), read)

    def without_labels(self, file_path: str | PathLike[str]) -> Iterable[Record]:
        """Every text of a file, which need have no labels."""
        if self._format is not None:
            return read_records(str(file_path), partial(read_labelled, file_format=self._format))
        options = replace(self._options, weight_column=None)
        return read_records(str(file_path), partial(read_unlabelled, options=options))

    def text_to_instance(self, *texts: str, label: Label | None = None) -> Instance:
        sides = zip(field_names(len(texts) > 1), texts, strict=True)
        instance = Instance(
            {side: TextField(self._tokenizer.tokenize(text)) for side, text in sides}
        )
        if label is not None:
            instance.add_field("label", label_field(label))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        apply_word_indexers(instance)


def read_records(path: str, read: Read = read_labelled) -> Iterator[Record]:
    return map(Record.of, _rows(path, read))


def _rows(path: str, read: Read) -> Iterable[Row]:
    if path.startswith(demo_reviews.PREFIX):
        return demo_reviews.read_demo(path)
    if is_benchmark_set(path):
        return read_benchmark_set(path, _download, read)
    if "://" in path:
        return read_url(path, _download, read)
    return read(Path(path).expanduser())


def _download(url: str) -> str:
    return cached_path(url, extract_archive="!" in url)
