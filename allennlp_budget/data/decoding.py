"""From bytes to text, in the encodings that people's programs save."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from allennlp_budget.errors import InputError, shown

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class UndecodableError(Exception):
    """Raised after the text before the fault has been given, so that its line can be named."""


def checked_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"there is no encoding {shown(name)}; try utf-8 or cp1252") from None
    return name


def decoded(chunks: Iterator[bytes], encoding: str | None, guesses: set[str]) -> Iterator[str]:
    """An encoding that had to be guessed from the content is added to `guesses`."""
    first = next(chunks, b"")
    encoding = encoding or _by_its_start(first)
    chunks = chain([first], chunks)
    # ASCII reads the same in UTF-8 and Windows-1252, so the first other byte decides.
    while encoding is None:
        chunk = next(chunks, None)
        if chunk is None:
            return
        if chunk.isascii():
            yield chunk.decode("ascii")
            continue
        start = len(chunk) - len(chunk.lstrip(bytes(range(128))))
        yield chunk[:start].decode("ascii")
        rest = chunk[start:] + (next(chunks, b"") if len(chunk) - start < 4 else b"")
        encoding, chunks = _by_content(rest), chain([rest], chunks)
        guesses.add(encoding)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        yield from map(decoder.decode, chunks)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(encoding, "ignore")
        raise UndecodableError(
            f"byte 0x{error.object[error.start]:02x} is not {encoding.upper()}, unlike the text "
            "before it; save the file as UTF-8, or give --encoding"
        ) from None
    except UnicodeError as error:
        raise UndecodableError(f"it is not {encoding.upper()} ({error})") from None


def _by_its_start(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > 10 * min(even, odd) and max(even, odd) > len(head) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x01-\x08\x0e-\x1a]", head)) > len(head) / 100:
        raise UndecodableError("this is no text; save it as CSV, JSON Lines or xlsx")
    return None


def _by_content(sample: bytes) -> str:
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    faults = len(re.findall("[\udc80-\udcff]", text))
    if text and 2 * faults <= len(re.findall("[^\0-\x7f]", text)):
        return "utf-8"
    # Western text has an accent here and there. Other scripts are whole runs of such bytes.
    runs = list(map(len, re.findall(rb"[\x80-\xff]+", sample)))
    if sum(run for run in runs if run > 2) <= max(8, sum(runs) / 3):
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    raise UndecodableError(
        "the text is neither UTF-8 nor Windows-1252; give --encoding"
        + (f" (it may be {guess.encoding})" if guess else "")
    )
