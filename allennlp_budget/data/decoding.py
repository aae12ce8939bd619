"""From bytes to text, in the encoding that the user gives or that chardet finds."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from allennlp_budget.errors import InputError

_CHUNK_BYTES = 2**16
_ASCII = bytes(range(128))
_WIDE = "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"
_READ = "utf-8", "cp1252", *_WIDE
# Other scripts' encodings are too easily mistaken for each other, so they are only suggested.
_SUGGESTED = "cp1251 koi8-r cp866 cp1253 cp1255 cp1256 cp874 cp932 euc-jp gb18030 big5 cp949"
# Without some Western text before it, chardet takes a lone "è" or "à" for a Russian word.
_CONTEXT = b"The text of this file is in one of the languages of Western Europe. "


class Decoder:
    """Decodes one file, as often as it is read. `encoding` is None while all has been ASCII."""

    def __init__(self, encoding: str | None, name: str) -> None:
        self.encoding = encoding
        self._name = name

    def pieces(self, file: io.BufferedIOBase) -> Iterator[str]:
        """The text in pieces of any length, with every kind of line end as "\\n"."""
        newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
        try:
            for piece in map(newlines.decode, self._decoded(file)):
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

    def _decoded(self, file: io.BufferedIOBase) -> Iterator[str]:
        chunks = iter(lambda: file.read1(_CHUNK_BYTES), b"")
        while self.encoding is None and (chunk := next(chunks, b"")):
            if not (chunk.isascii() or chunk.endswith(b"\n")):  # No accent may be cut in two.
                chunk += file.readline(_CHUNK_BYTES)
            self.encoding = _encoding_of(chunk)
            if self.encoding is None:
                yield chunk.decode()
            else:
                chunks = chain([chunk], chunks)
        yield from codecs.iterdecode(chunks, self.encoding or "ascii")


def _encoding_of(chunk: bytes) -> str | None:
    """None for ASCII, which leaves the question to a later chunk."""
    if b"\0" in chunk or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = chunk
    elif chunk.isascii():
        return None
    else:
        # Shown only the line or string with the most varied accents, chardet still sees UTF-8
        # where another has a stray byte. That byte is then named, and no accent is misread.
        parts = [part for part in re.split(rb'[\0-\x1f"]', chunk) if not part.isascii()]
        sample = _CONTEXT + max(parts, key=lambda p: (len(set(p.translate(None, _ASCII))), len(p)))
    import chardet  # With its models, it takes a seventh of a second to load.

    choices = [*_READ, *_SUGGESTED.split()]
    found = chardet.detect(sample, include_encodings=choices, compat_names=False)["encoding"]
    if found is None:
        raise UnicodeError("this is no text; save it as CSV, JSON Lines, xlsx or Parquet")
    if chunk.isascii() and found not in _WIDE:
        return None
    if found not in _READ:
        start = len(chunk) - len(chunk.lstrip(_ASCII))
        raise UnicodeDecodeError("UTF-8", chunk, start, start + 1, f"it may be {found}")
    return found
