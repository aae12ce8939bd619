"""From bytes to text, in the encoding that the user gives or that chardet finds."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain

from allennlp_budget.errors import InputError


class Decoder:
    """Decodes one file, as often as it is read. `encoding` is None while all has been ASCII."""

    def __init__(self, encoding: str | None, name: str, errors: str = "strict") -> None:
        self.encoding = encoding
        self._name = name
        self._errors = errors

    def pieces(self, chunks: Iterator[bytes]) -> Iterator[str]:
        """Give the text in pieces of any length, with every kind of line end as "\\n"."""
        newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
        try:
            for piece in map(newlines.decode, self._decoded(chunks)):
                line += piece.count("\n")
                yield piece
        except UnicodeDecodeError as error:
            encoding = self.encoding or "utf-8"
            before = error.object[: error.start].decode(encoding, "ignore")
            line += newlines.decode(before, final=True).count("\n")
            raise InputError(
                f"{self._name}, line {line}: byte 0x{error.object[error.start]:02x} is not "
                f"{encoding.upper()} ({error.reason}); save the file as UTF-8, or give --encoding"
            ) from None
        except UnicodeError as error:
            raise InputError(f"{self._name}, line {line}: {error}") from None
        yield newlines.decode("", final=True)

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[str]:
        """A stream cannot be shown to chardet whole, so it sees the first chunk past ASCII."""
        while self.encoding is None and (chunk := next(chunks, b"")):
            if chunk.isascii() and b"\0" not in chunk:
                yield chunk.decode()
            else:
                self.encoding = _encoding_of(chunk)
                chunks = chain([chunk], chunks)
        yield from codecs.iterdecode(chunks, self.encoding or "ascii", self._errors)


def _encoding_of(chunk: bytes) -> str:
    import chardet  # With its models, it takes a seventh of a second to load.

    # These two are far less common than Windows-1252, which is often taken for them.
    found = chardet.detect(
        chunk, prefer_superset=True, compat_names=False, exclude_encodings=["iso8859-15", "cp437"]
    )
    if found["encoding"] is None:
        raise UnicodeError("this is no text; save it as CSV, JSON Lines, xlsx or Parquet")
    return found["encoding"]
