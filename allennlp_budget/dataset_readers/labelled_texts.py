from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField, TextField

from allennlp_budget.dataset_readers.fields import SINGLE, OpenLabelField, apply_word_indexers
from allennlp_budget.dataset_readers.word_tokenizer import WordTokenizer
from allennlp_budget.files import demo_reviews
from allennlp_budget.files.benchmark_sets import is_benchmark_set, read_benchmark_set, read_url
from allennlp_budget.files.labelled import read_labelled
from allennlp_budget.files.records import PAIR, Record, is_pair


@DatasetReader.register("labelled_texts")
class LabelledTextsReader(DatasetReader):
    """Reads whole labelled texts, or pairs of them.

    Registered as a `DatasetReader` with name "labelled_texts". The path is a file, a folder, a
    URL, or a named part such as `demo:train`. An instance has the fields `tokens` (or `premise`
    and `hypothesis`) and `label`, and the line that it came from as `record`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        self._tokenizer = WordTokenizer()

    def _read(self, file_path: str | PathLike[str]) -> Iterator[Instance]:
        for record in self.shard_iterable(read_records(str(file_path))):
            texts = [record[side] for side in PAIR] if is_pair(record) else [record["text"]]
            instance = self.text_to_instance(*texts, label=record["label"])
            instance.add_field("record", MetadataField(record))
            yield instance

    def text_to_instance(self, *texts: str, label: str | None = None) -> Instance:
        sides = zip(SINGLE if len(texts) == 1 else PAIR, texts, strict=True)
        instance = Instance(
            {side: TextField(self._tokenizer.tokenize(text)) for side, text in sides}
        )
        if label is not None:
            instance.add_field("label", OpenLabelField(label))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        apply_word_indexers(instance)


def read_records(path: str) -> Iterable[Record]:
    if path.startswith(demo_reviews.PREFIX):
        return demo_reviews.read_demo(path)
    if is_benchmark_set(path):
        return read_benchmark_set(path, _download)
    if "://" in path:
        return read_url(path, _download)
    return read_labelled(Path(path).expanduser())


def _download(url: str) -> str:
    return cached_path(url, extract_archive="!" in url)
