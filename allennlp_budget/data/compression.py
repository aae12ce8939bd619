"""The compressions that a file may have. Its first bytes say which, whatever its name."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE: tuple[Any, ...] = EOFError, zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError
"""What a damaged stream raises, beside `OSError`."""

_SUFFIXES = re.compile(r"\.(gz|gzip|zst|zstd|bz2|xz)$")
_LONG_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # As `zstd --long` writes.


@dataclass(frozen=True)
class Compression:
    name: str
    start: bytes
    """A pattern for the first bytes."""
    reader: Callable[[Any], Any]
    """Takes a path or a binary file."""
    writer: Callable[[IO[bytes]], Any]


# ruff: noqa: SIM115
# Writing takes each format's quick level. A gzip header gets no name or time, so that runs agree.
COMPRESSIONS = (
    Compression("gzip", rb"\x1f\x8b", igzip.open, lambda to: igzip.GzipFile("", "wb", 2, to, 0)),
    Compression(
        "zstd",
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        lambda origin: zstd.open(origin, options=_LONG_WINDOW),  # type: ignore[arg-type]
        lambda to: zstd.open(to, "wb", options={zstd.CompressionParameter.checksum_flag: 1}),
    ),
    Compression("bz2", rb"BZh\d(1AY&SY|\x17rE8P\x90)", bz2.open, lambda to: bz2.open(to, "wb")),
    Compression("xz", rb"\xfd7zXZ\0", lzma.open, lambda to: lzma.open(to, "wb", preset=1)),
)


def compression_in(head: bytes) -> Compression | None:
    return next((each for each in COMPRESSIONS if re.match(each.start, head)), None)


def compression_of(path: Path) -> Compression | None:
    with path.open("rb") as file:
        return compression_in(file.read(16))


def opened(path: Path) -> io.BufferedIOBase:
    """Give a file's bytes, with any compression undone."""
    compression = compression_of(path)
    return cast(io.BufferedIOBase, compression.reader(path) if compression else path.open("rb"))


def inner_suffix(path: Path) -> str:
    """Give the suffix that names the format: ".csv" for `a.CSV.gz`."""
    return Path(_SUFFIXES.sub("", path.name.lower())).suffix
