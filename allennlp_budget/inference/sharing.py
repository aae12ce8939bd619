"""A graph stored without the weights that another file already holds."""

from collections.abc import Iterable

import numpy as np

from allennlp_budget.inference.folder import arrays_in, file_of


def without_shared(graph: bytes, weights: Iterable[bytes], other: bytes) -> bytes:
    """`weights` are runs of bytes in `graph`, in their order there."""
    rest, holes, done = b"", [], 0
    for run in weights:
        here, there = graph.find(run, done), other.find(run)
        if here >= 0 and there >= 0:
            rest, done = rest + graph[done:here], here + len(run)
            holes.append((len(rest), there, len(run)))
    kept = np.frombuffer(rest + graph[done:], np.uint8)
    return file_of({"rest": kept, "holes": np.array(holes, np.int64)})


def with_shared(stored: bytes, other: bytes) -> bytes:
    arrays, parts, done = arrays_in(stored), [], 0
    rest = arrays["rest"].tobytes()
    for here, there, size in arrays["holes"].tolist():
        parts += [rest[done:here], other[there : there + size]]
        done = here
    return b"".join([*parts, rest[done:]])
