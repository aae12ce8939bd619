from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer, TokenIndexer

from allennlp_budget.dataset_readers.label_field import OpenLabelField
from allennlp_budget.dataset_readers.word_tokenizer import WordTokenizer
from allennlp_budget.files import demo_reviews
from allennlp_budget.files.json_lines import read_labelled
from allennlp_budget.files.records import Record

WORD_INDEXERS: dict[str, TokenIndexer] = {"tokens": SingleIdTokenIndexer()}


@DatasetReader.register("labelled_texts")
class LabelledTextsReader(DatasetReader):
    """Reads whole texts from JSON Lines of `text` and `label`.

    Registered as a `DatasetReader` with name "labelled_texts". The path is a file, a URL, or
    one of `demo:train`, `demo:validation` and `demo:test`. An instance has the fields `tokens`
    and `label`, and the line that it came from as `record`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        self._tokenizer = WordTokenizer()

    def _read(self, file_path: str | PathLike[str]) -> Iterator[Instance]:
        for record in self.shard_iterable(_records(str(file_path))):
            instance = self.text_to_instance(record["text"], record["label"])
            instance.add_field("record", MetadataField(record))
            yield instance

    def text_to_instance(self, text: str, label: str | None = None) -> Instance:
        instance = Instance({"tokens": TextField(self._tokenizer.tokenize(text))})
        if label is not None:
            instance.add_field("label", OpenLabelField(label))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        tokens = instance["tokens"]
        assert isinstance(tokens, TextField)
        tokens.token_indexers = WORD_INDEXERS


def _records(path: str) -> Iterable[Record]:
    if path.startswith(demo_reviews.PREFIX):
        return demo_reviews.read_demo(path)
    return read_labelled(Path(cached_path(path) if "://" in path else path).expanduser())
