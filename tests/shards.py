"""Writing and reading shards with libraries other than those that the package uses."""

import bz2
import gzip
import lzma

import pyarrow as pa

PACKERS = {
    "": lambda data: data,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
_UNPACKERS = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.input_stream(pa.py_buffer(data), compression="zstd").read(),
}


def write_shard(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(PACKERS.get(path.suffix, PACKERS[""])(data))
    return path


def read_shard(path):
    return _UNPACKERS.get(path.suffix, bytes)(path.read_bytes())
