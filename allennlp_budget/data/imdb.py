"""The Large Movie Review Dataset (Maas et al., 2011): `pos/ID_RATING.txt` and `neg/...`."""

import re
import tarfile
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import cast

from allennlp_budget.data.layout import Layout
from allennlp_budget.data.lines import Source
from allennlp_budget.data.notes import Numbered
from allennlp_budget.data.unpacking import contents, is_hidden, reading, tarred
from allennlp_budget.errors import InputError, shown

LABELS = "neg", "pos"
_NAME = re.compile(r"\d+_(10|[1-9])\.txt")


def is_part(folder: Path) -> bool:
    """Whether `folder` is like aclImdb/train, whose `unsup` is no class."""
    classes = {each.name for each in contents(folder) if each.is_dir()} - {"unsup"}
    return classes == set(LABELS) and all(
        _NAME.fullmatch(file.name) for label in LABELS for file in contents(folder / label)
    )


def layout(part: Path) -> Layout:
    return Layout("IMDB", lambda _: read_reviews(part), "file", is_published=True)


def read_reviews(path: Path, ratings: bool = False) -> Numbered:
    """`path` is a part's folder, or `ARCHIVE!FOLDER` for one that is inside a tar file."""
    archive, mark, inner = str(path).partition("!")
    in_tar = mark and not path.is_dir()
    files = sorted(_in_tar(Path(archive), PurePosixPath(inner)) if in_tar else _in_folder(path))
    if not files:
        raise InputError(
            f"{path}: found no reviews in pos/ or neg/; name a part, such as aclImdb/train or "
            "aclImdb_v1.tar.gz!aclImdb/train"
        )
    for number, (label, name, text) in enumerate(files, start=1):
        match = _NAME.fullmatch(name)
        if not match:
            raise InputError(f"{path}/{label}: expected a name such as 7_10.txt, not {shown(name)}")
        target = int(match[1]) if ratings else label
        yield number, {"id": f"{label}/{name}", "text": text, "label": target}


def is_held_out(review_id: str) -> bool:
    """Whether a training review is in a tenth that, like the test set, has films of its own.

    Reviews are numbered by film. The films that have positive reviews come first in both classes,
    in the same order; from about 3,950 on, the negative reviews are of other films. A random tenth
    shares its films with the rest, and so rewards a model for learning their names.
    """
    label, _, name = review_id.partition("/")
    number = int(name.partition("_")[0])
    return number < 1250 if label == "pos" else not 350 <= number < 11600


def _in_folder(folder: Path) -> Iterator[tuple[str, str, str]]:
    for label in LABELS:
        for file in folder.glob(f"{label}/*"):
            if not is_hidden(file.name):
                yield label, file.name, Source(file, str(file)).whole()


def _in_tar(archive: Path, folder: PurePosixPath) -> Iterator[tuple[str, str, str]]:
    labels = {str(folder / label): label for label in LABELS}
    with reading(str(archive)):
        if not tarfile.is_tarfile(archive):
            raise InputError(f"{archive}: this is not a whole tar file")
        for member, file in tarred(archive, str(archive)):
            parent, _, name = member.removeprefix("./").rpartition("/")
            if parent in labels and not is_hidden(name):
                source = Source(cast(BufferedReader, file), f"{archive}!{member}")
                yield labels[parent], name, source.whole()
