"""The Large Movie Review Dataset (Maas et al., 2011): `pos/ID_RATING.txt` and `neg/...`."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from allennlp_budget.data.lines import decoded_lines, read_lines
from allennlp_budget.data.notes import Numbered
from allennlp_budget.data.unpacking import is_hidden, visible
from allennlp_budget.errors import InputError, shown

LABELS = "neg", "pos"
_NAME = re.compile(r"\d+_(10|[1-9])\.txt")


def is_part(folder: Path) -> bool:
    """Whether `folder` is like aclImdb/train, whose `unsup` is no class."""
    classes = {each.name for each in visible(folder) if each.is_dir()} - {"unsup"}
    return classes == set(LABELS) and all(
        _NAME.fullmatch(file.name) for label in LABELS for file in visible(folder / label)
    )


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
                yield label, file.name, "".join(read_lines(file))


def _in_tar(archive: Path, folder: PurePosixPath) -> Iterator[tuple[str, str, str]]:
    labels = {str(folder / label): label for label in LABELS}
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                parent, _, name = member.name.removeprefix("./").rpartition("/")
                if parent in labels and not is_hidden(name) and (file := tar.extractfile(member)):
                    lines = decoded_lines(file, f"{archive}!{member.name}")
                    yield labels[parent], name, "".join(lines)
    except tarfile.TarError:
        raise InputError(f"{archive}: this is not a whole tar file") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{archive}: {getattr(error, 'strerror', None) or error}") from None
