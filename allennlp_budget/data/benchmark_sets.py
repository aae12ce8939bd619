"""Public data sets by name, such as `ag_news:train`."""

import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget.data.imdb import is_held_out
from allennlp_budget.data.labelled import read_labelled
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import Row

DATA_VARIABLE = "ALLENNLP_BUDGET_DATA"

Read = Callable[[Path], Iterator[Row]]


def _tenth_by_text(record: Row) -> int:
    """By a hash, so that duplicates stay together and order does not matter."""
    return zlib.crc32(record.get("text", "").lower().encode()) % 10


def _tenth_by_film(record: Row) -> int:
    return 0 if is_held_out(record["id"]) else 1


@dataclass(frozen=True)
class Source:
    """A file or folder, and which tenths of its texts to take."""

    place: str
    tenths: range = range(10)
    tenth_of: Callable[[Row], int] = _tenth_by_text


def _with_holdout(
    train: str, test: str, tenth_of: Callable[[Row], int] = _tenth_by_text
) -> dict[str, Source]:
    return {
        "train": Source(train, range(1, 10), tenth_of),
        "validation": Source(train, range(1), tenth_of),
        "test": Source(test),
    }


def _parts(prefix: str, train: str, validation: str, test: str) -> dict[str, Source]:
    names = {"train": train, "validation": validation, "test": test}
    return {part: Source(prefix + name) for part, name in names.items()}


_SICK = "SICK_train.txt", "SICK_trial.txt", "SICK_test_annotated.txt"
_SST = "train.txt", "dev.txt", "test.txt"
_LOCAL = {
    "imdb": _with_holdout(
        "imdb/aclImdb.tar.gz!aclImdb/train", "imdb/aclImdb.tar.gz!aclImdb/test", _tenth_by_film
    ),
    "sst": _parts("sst/trees/", *_SST),
    "yelp": _with_holdout("yelp/train.csv", "yelp/test.csv"),
    "ag_news": _with_holdout("ag_news/train_subset.csv.gz", "ag_news/test.csv"),
    "dbpedia": {
        "train": Source("dbpedia/subset.csv.gz", range(3, 10)),
        "validation": Source("dbpedia/subset.csv.gz", range(1)),
        "test": Source("dbpedia/subset.csv.gz", range(1, 3)),
    },
    "snips": _parts("snips/", "train", "valid", "test"),
    "atis": _parts("atis/", "train", "valid", "test"),
    "sick": _parts("sick/", *_SICK),
}

_GITHUB = "https://raw.githubusercontent.com"
_AG_NEWS = f"{_GITHUB}/mhjabreel/CharCnn_Keras/master/data/ag_news_csv"
_DBPEDIA = "https://s3.amazonaws.com/fast-ai-nlp/dbpedia_csv.tgz!dbpedia_csv"
_YELP = "https://s3.amazonaws.com/fast-ai-nlp/yelp_review_full_csv.tgz!yelp_review_full_csv"
_IMDB = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz!aclImdb"
_REMOTE = {
    "imdb": _with_holdout(f"{_IMDB}/train", f"{_IMDB}/test", _tenth_by_film),
    "sst": _parts("https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip!trees/", *_SST),
    "yelp": _with_holdout(f"{_YELP}/train.csv", f"{_YELP}/test.csv"),
    "ag_news": _with_holdout(f"{_AG_NEWS}/train.csv", f"{_AG_NEWS}/test.csv"),
    "dbpedia": _with_holdout(f"{_DBPEDIA}/train.csv", f"{_DBPEDIA}/test.csv"),
    "snips": _parts(f"{_GITHUB}/monologg/JointBERT/master/data/snips/", "train/", "dev/", "test/"),
    "atis": _parts(f"{_GITHUB}/monologg/JointBERT/master/data/atis/", "train/", "dev/", "test/"),
    "sick": _parts(f"{_GITHUB}/brmson/dataset-sts/master/data/sts/sick2014/", *_SICK),
}


def is_benchmark_set(path: str) -> bool:
    return ":" in path and path.partition(":")[0] in _LOCAL


def read_benchmark_set(
    path: str, download: Callable[[str], str], read: Read = read_labelled
) -> Iterator[Row]:
    """Read from the folder that `ALLENNLP_BUDGET_DATA` names, or else `download` the files."""
    name, _, part = path.partition(":")
    folder = os.environ.get(DATA_VARIABLE)
    source = (_LOCAL if folder else _REMOTE)[name].get(part)
    if source is None:
        raise InputError(f"{name} has no part {shown(part)}; use train, validation or test")
    if folder:
        records = read(Path(folder).expanduser() / source.place)
    else:
        records = read_url(source.place, download, read)
    yield from (record for record in records if source.tenth_of(record) in source.tenths)


def read_url(url: str, download: Callable[[str], str], read: Read = read_labelled) -> Iterator[Row]:
    """A cached download has lost its name, which tells the format; so link it under that name."""
    is_folder = url.endswith("/")
    urls = [url + name for name in ("seq.in", "label")] if is_folder else [url]
    with TemporaryDirectory() as folder:
        for each in urls:
            try:
                cached = download(each)
            except Exception as error:
                raise InputError(
                    f"could not download {each} ({type(error).__name__}); without a network, give "
                    f"a local path, or set {DATA_VARIABLE} to a folder with the benchmark sets"
                ) from error
            link = Path(folder, each.partition("?")[0].rpartition("/")[2])
            link.symlink_to(Path(cached).resolve())
        yield from read(Path(folder) if is_folder else link)
