"""From what the user named to a layout: a stream, an archive, a folder or a file."""

import shutil
import sys
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import cast

from allennlp_budget.data import folders, imdb, parquet, workbook
from allennlp_budget.data.formats import text_layout
from allennlp_budget.data.labelling_tools import records_layout
from allennlp_budget.data.layout import Layout, Table
from allennlp_budget.data.lines import Source
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.other_formats import check_is_read
from allennlp_budget.data.shards import Shards, holds_texts, joined
from allennlp_budget.data.unpacking import (
    check_unpacked_size,
    is_packed,
    is_parquet,
    is_workbook,
    split_place,
    unpacked,
)
from allennlp_budget.errors import InputError, shown

STANDARD_INPUT = "-"


@dataclass(frozen=True)
class Opener:
    options: ReadOptions
    wants_label: bool
    is_streamed: bool
    scratch: Path
    _checked: set[Path] = field(default_factory=set)

    def layout(self, place: str, name: str) -> Layout:
        """Give the layout with its columns chosen. `name` is for messages."""
        path, inner = split_place(place)
        is_stdin = place == STANDARD_INPUT
        if is_stdin or (path.exists() and not path.is_file() and not path.is_dir()):
            stream = cast(BufferedReader, sys.stdin.buffer) if is_stdin else path.open("rb")
            # Labels take two passes, and an archive needs seeking.
            if not self.wants_label and not is_packed(stream.peek()):
                source = Source(stream, name, self.options.encoding)
                layout = self._chosen(text_layout(source, self.options, False), name)
                source.release()
                return layout
            path = self.scratch / "input"
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        if inner.startswith("aclImdb/"):  # Unpacking its 25,000 files would take long.
            return imdb.layout(Path(f"{path}!{inner}"))
        if path.is_dir() and not (path / inner).exists():
            return self._chosen(self._of_folder(path, inner, name), name)
        if path.is_file():
            check_is_read(path, self.wants_label, name)
        found = unpacked(path, inner, self.scratch / "unpacked", name)
        if found.is_dir():
            return self._chosen(self._of_folder(found, "", name), name)
        return self._chosen(self._of_file(found, name, inner if found == path else ""), name)

    def _chosen(self, layout: Layout, name: str) -> Layout:
        if isinstance(layout, Table):
            return records_layout(layout, self.options, self.wants_label, name)
        return layout

    def _of_folder(self, folder: Path, part: str, name: str) -> Layout:
        if not part and (published := folders.published_layout(folder)) is not None:
            return published
        shards = Shards.in_folder(folder)
        if not holds_texts(shards):
            return joined(shards.of_part(part, name), self._of_file, name)
        if part:
            raise InputError(f"{name}: it holds nothing named {shown(part)}")
        return folders.texts_layout(shards, self.options.encoding, name)

    def _of_file(self, path: Path, name: str, part: str = "") -> Layout:
        check_is_read(path, self.wants_label, name)
        needs_check = not self.is_streamed and path not in self._checked
        self._checked.add(path)
        if is_workbook(path):
            unpacked(path, "", self.scratch, name)  # This checks its size.
            return workbook.table(path, part, self.options, name)
        if is_parquet(path) and not part:
            if needs_check:
                parquet.check_unpacked_size(path, name)
            return parquet.table(path, name)
        if needs_check:
            check_unpacked_size(path, name)
        source = Source(path, name, self.options.encoding)
        return text_layout(source, self.options, self.wants_label, part)
