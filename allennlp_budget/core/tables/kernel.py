"""The Python face of kernel.h. Without a compiler it has no path, and NumPy does the work."""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import bytes_at, floats_at, longs_at, total_of

# Below this many words, waiting for the GIL again could take longer than the work.
_BRIEF = cython.declare(cython.Py_ssize_t, 256)


def paths() -> list[str]:
    """Give the instruction sets that this processor can run, the fastest first."""
    if not cython.compiled:
        return []
    names = "avx512", "avx2", "sse2", "neon", "plain"
    return [name for name in names if budget_path(name.encode()) != cython.NULL]  # noqa: F821


@cython.final
@cython.cclass
class Kernel:
    """It keeps no state between calls, so threads can share one."""

    def __init__(self, tables, path: str):
        """`Tables` has checked that its arrays fit each other."""
        if path not in paths():
            raise ValueError(f"this processor has no path {path!r}")
        self.path = budget_path(path.encode())  # noqa: F821
        passes = np.array(tables.passes, np.int64)
        self.arrays = tables.table, passes, tables.numbers, tables.weights
        self.rows = len(tables.table)
        self.network.table = _start(tables.table)
        self.network.passes = cython.cast(cython.pointer(budget_pass), _start(passes))  # noqa: F821
        self.network.numbers = cython.cast(cython.p_float, _start(tables.numbers))
        self.network.weights = cython.cast(cython.p_short, _start(tables.weights))
        self.network.row_bytes = tables.table.shape[1]
        self.network.blank_row = tables.blank_row
        self.network.pass_count = len(passes)
        self.network.features = tables.features
        self.network.outputs = tables.outputs

    def logits(self, rows, lengths):
        """Give float32 logits for the texts whose words have these rows."""
        texts: cython.Py_ssize_t = len(lengths)
        sizes: cython.p_longlong = longs_at(lengths, texts)
        count: cython.Py_ssize_t = total_of(sizes, texts)
        words: cython.p_longlong = longs_at(rows, count)
        at: cython.Py_ssize_t
        for at in range(count):
            if not 0 <= words[at] < self.rows:
                raise ValueError("a word's row is past the end of the table")
        logits = np.empty((texts, self.network.outputs), np.float32)
        out: cython.p_float = floats_at(logits, texts * self.network.outputs)
        if count < _BRIEF:
            self.run(words, sizes, texts, out)
        else:
            with cython.nogil:
                self.run(words, sizes, texts, out)
        return logits

    def run(self, rows, lengths, texts, logits):
        self.path(cython.address(self.network), rows, lengths, texts, logits)


@cython.cfunc
def _start(values) -> cython.p_schar:
    return cython.cast(cython.p_schar, bytes_at(values.view(np.uint8), values.nbytes))
