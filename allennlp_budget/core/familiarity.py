"""Unknown words are evidence that is missing, so they make an answer less sure."""

import cython

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import floats_at, longs_at, total_of
else:
    from allennlp_budget.buffers import floats_at, longs_at, total_of


def discount(
    logits, rows, lengths, unknown_row: cython.longlong, usual: cython.double, extra: cython.double
):
    """Scale each example's float32 logits, in place, by the square of its share of known words.

    The share counts one more word, of which `extra` is known, so that no answer is erased. It is
    taken against the `usual` share, so that only a text which is stranger than most loses anything.
    """
    examples: cython.Py_ssize_t
    columns: cython.Py_ssize_t
    examples, columns = logits.shape
    out: cython.p_float = floats_at(logits, examples * columns)
    sizes: cython.p_longlong = longs_at(lengths, examples)
    words: cython.p_longlong = longs_at(rows, total_of(sizes, examples))
    start: cython.Py_ssize_t = 0
    example: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for example in range(examples):
        count: cython.Py_ssize_t = 0
        for at in range(start, start + sizes[example]):
            count += words[at] != unknown_row
        start += sizes[example]
        discount_one(out, example * columns, columns, count, sizes[example], usual, extra)


def discount_one(logits, first, columns, known, words, usual, extra):
    """Do that for one example, of whose `words` so many are `known`."""
    wanted: cython.double = usual * (words + 1)
    at: cython.Py_ssize_t
    if known + extra < wanted:
        share: cython.double = (known + extra) / wanted
        for at in range(first, first + columns):
            logits[at] = logits[at] * (share * share)
