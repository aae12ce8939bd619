"""What JSON Lines and CSV share: a row's own characters are written again, with its score."""

import io
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import compress, islice
from pathlib import Path
from typing import BinaryIO, TextIO

import msgspec

from allennlp_budget.corpora.filtering.shard import BadRow, Chunk, Mask, Shard, Write
from allennlp_budget.corpora.scoring import Scores
from allennlp_budget.data.columns import Columns
from allennlp_budget.data.compression import DAMAGE, compression_of
from allennlp_budget.data.layout import SAMPLE_ROWS
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import Row

_CHUNK_ROWS = 2048
_CHUNK_CHARACTERS = 2**19
# Bytes that the encoding lacks become these, and so can be written again as they were.
_KEEP_BYTES = "surrogateescape"
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
UNREADABLE = *DAMAGE, OSError, UnicodeError, InputError

Parsed = tuple[int, str, Row | InputError]
"""A row's line number, its characters, and its fields or its fault."""


def stray_byte_in(characters: str, encoding: str) -> InputError | None:
    if characters.isascii() or not (stray := _STRAY_BYTE.search(characters)):
        return None
    return InputError(f"byte 0x{ord(stray[0]) - 0xDC00:02x} is not {encoding}; see --encoding")


class TextShard(Shard):
    @property
    @abstractmethod
    def encoding(self) -> str: ...

    @abstractmethod
    def _parsed(self, file: TextIO) -> Iterator[Parsed]: ...

    @abstractmethod
    def _with_scores(self, rows: Iterator[str], scores: list[str]) -> str: ...

    def _preamble(self) -> str:
        return ""

    def sample(self) -> list[Row]:
        found: list[Row] = []
        size = 0
        with self._opened() as (file, _), suppress(*UNREADABLE):
            for _, characters, row in islice(self._parsed(file), SAMPLE_ROWS):
                if not isinstance(row, InputError):
                    found.append(row)
                if (size := size + len(characters)) > 4 * _CHUNK_CHARACTERS and found:
                    break
        return found

    def chunks(self, columns: Columns) -> Iterator[Chunk]:
        chunk, size, number = Chunk(), 0, 0
        with self._opened() as (file, packed):
            try:
                for number, characters, row in self._parsed(file):
                    try:
                        if isinstance(row, InputError):
                            raise row
                        chunk.texts += self.texts_of(row, columns)
                        chunk.rows.append(characters)
                    except InputError as error:
                        chunk.bad.append(BadRow(number, str(error), characters.rstrip("\r\n")))
                    size += len(characters)
                    if size > _CHUNK_CHARACTERS or len(chunk.rows) == _CHUNK_ROWS:
                        chunk.position = packed.tell()
                        yield chunk
                        chunk, size = Chunk(), 0
            except UNREADABLE as error:
                chunk.bad.append(BadRow(number + 1, f"the rest could not be read ({error})", None))
        yield chunk

    @contextmanager
    def writing(self, path: Path) -> Iterator[Write]:
        compression = compression_of(self.path)
        with ExitStack() as stack:
            file = stack.enter_context(path.open("wb"))
            file = stack.enter_context(compression.writer(file)) if compression else file
            text = stack.enter_context(io.TextIOWrapper(file, self.encoding, _KEEP_BYTES, ""))
            text.write(self._preamble())

            def write(chunk: Chunk, chosen: Mask, scores: Scores) -> None:
                numbers = msgspec.json.encode(scores[chosen].tolist())[1:-1].decode().split(",")
                text.write(self._with_scores(compress(chunk.rows, chosen.tolist()), numbers))

            yield write

    @contextmanager
    def _opened(self) -> Iterator[tuple[TextIO, BinaryIO]]:
        """Give its text, and the file as it is on disk."""
        compression = compression_of(self.path)
        with self.path.open("rb") as packed:
            file = compression.reader(packed) if compression else packed
            with io.TextIOWrapper(file, self.encoding, _KEEP_BYTES, newline="") as text:
                yield text, packed
