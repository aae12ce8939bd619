"""The shards that the user's paths hold, and the name that each has in the output."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from allennlp_budget.corpora.filtering.csv_shard import CsvShard
from allennlp_budget.corpora.filtering.json_shard import JsonShard
from allennlp_budget.corpora.filtering.parquet_shard import ParquetShard
from allennlp_budget.corpora.filtering.shard import Shard
from allennlp_budget.data.compression import inner_suffix, opened
from allennlp_budget.data.formats import JSON_SUFFIXES, TABLE_SUFFIXES
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.shards import Shards
from allennlp_budget.data.unpacking import is_parquet, reading
from allennlp_budget.errors import InputError


@dataclass(frozen=True)
class Corpus:
    files: dict[str, Path]
    """Each shard, by its path under the output folder."""
    remarks: list[str]


def corpus_in(paths: Sequence[Path]) -> Corpus:
    """A lone folder's tree is mirrored. Of several paths, each keeps its own name above that."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  A link keeps its name.
    given = set(paths)
    for path, count in Counter(paths).items():
        if count > 1 or not given.isdisjoint(path.parents):
            raise InputError(f"{path} is given twice, or is inside another of the paths")
    are_distinct = len({path.name for path in paths}) == len(paths)
    common = Path(os.path.commonpath([path.parent for path in paths]))
    corpus = Corpus({}, [])
    for path in paths:
        root = path.parent if are_distinct else common
        files = [path]
        if path.is_dir():
            shards = Shards.in_folder(path)
            files = shards.files
            corpus.remarks.extend(f"{path}: {remark}" for remark in shards.remarks())
            root = path if len(paths) == 1 else root
        elif not path.is_file():
            raise InputError(f"{path}: filter needs a file or a folder, and not a stream")
        if not files:
            raise InputError(f"{path}: it holds no JSON Lines, CSV or Parquet files")
        corpus.files.update((file.relative_to(root).as_posix(), file) for file in files)
    return corpus


def open_shard(path: Path, options: ReadOptions, score_field: str) -> Shard:
    suffix = inner_suffix(path)
    with reading(str(path)):
        if is_parquet(path):
            return ParquetShard(path, options, score_field)
        if suffix in TABLE_SUFFIXES or options.separator is not None:
            return CsvShard(path, options, score_field)
        if suffix in JSON_SUFFIXES[1:]:
            return JsonShard(path, options, score_field)
        with opened(path) as file:
            start = file.read(64).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    if not start or (start.startswith(b"{") and not start[1:].startswith((b"\n", b"\r"))):
        return JsonShard(path, options, score_field)
    raise InputError(f"{path}: filter takes JSON Lines, CSV and Parquet, and this is none of them")
