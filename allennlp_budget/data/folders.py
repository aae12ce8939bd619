"""Data that is a folder: one folder for each class, or Snips' two files."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from allennlp_budget.data import imdb
from allennlp_budget.data.column_names import is_part_name
from allennlp_budget.data.layout import Layout
from allennlp_budget.data.lines import Source, read_lines
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.data.shards import Shards
from allennlp_budget.data.unpacking import contents
from allennlp_budget.errors import InputError, shown


def published_layout(folder: Path) -> Layout | None:
    """Recognise the folder of a public corpus."""
    if (folder / "seq.in").exists():
        return Layout("seq.in and label", lambda _: _intents(folder))
    return imdb.layout(folder) if imdb.is_part(folder) else None


def texts_layout(shards: Shards, encoding: str | None, name: str) -> Layout:
    folder = shards.folder
    parts = [e.name for e in contents(folder) if e.stem.isalpha() and is_part_name(e.stem.lower())]
    if len(parts) > 1:
        raise InputError(f"{name}: it holds several sets, {shown(parts)}; name one")
    for path in shards.files:
        if path.parent != folder:
            raise InputError(
                f"{name}/{shards.name_of(path)}: each file here must be one text, and not a table"
            )
    return Layout("a folder of texts", lambda notes: _texts(folder, notes, encoding, name), "file")


def _texts(folder: Path, notes: Notes, encoding: str | None, name: str) -> Numbered:
    """Each file is a text, and the top folder that it is in is its label."""
    has_classes = any(each.is_dir() for each in contents(folder))
    for number, path in enumerate(_files(contents(folder)), start=1):
        inner = path.relative_to(folder)
        if has_classes and len(inner.parts) == 1:
            notes.add(f"files outside the class folders left out, such as {inner}", number)
            continue
        text = Source(path, f"{name}/{inner}", encoding).whole()
        label = {"label": inner.parts[0]} if has_classes else {}
        yield number, {"id": inner.as_posix(), "text": text, **label}


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from _files(contents(path, paperwork=True)) if path.is_dir() else [path]


def _intents(folder: Path) -> Numbered:
    """Snips and ATIS (Goo et al., 2018): the texts in `seq.in`, and their labels in `label`."""
    lines = zip_longest(read_lines(folder / "seq.in"), read_lines(folder / "label"), fillvalue="")
    for number, (text, label) in enumerate(lines, start=1):
        if (label + text).strip() and not (label and text):
            raise InputError(f"{folder}, line {number}: `label` and `seq.in` differ in length")
        if text.strip() or label.strip():
            yield number, {"text": text.strip(), "label": label}
