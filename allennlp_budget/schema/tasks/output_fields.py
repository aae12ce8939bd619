"""A batch's output fields, as a list for each."""

import cython

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import floats_at
else:
    from allennlp_budget.buffers import floats_at


@cython.final
@cython.cclass
class OutputFields:
    """Makes each field when it is first wanted. `source` is the cascade that gave the logits.

    `spans` is None, or a function that gives those of the `texts`. With `top_k`, a text's `probs`
    has only so many labels. The answers come from the `favoured` logits, if there are any.
    """

    _task: object
    _source: object
    _spans: object
    _top_k: object
    _made: dict
    _favoured: object
    logits = cython.declare(object, visibility="readonly")
    texts = cython.declare(object, visibility="readonly")

    def __init__(self, task, logits, texts=(), source=None, spans=None, top_k=None, favoured=None):
        self._task, self._source, self._spans = task, source, spans
        self.logits, self.texts = logits, texts
        self._top_k, self._made = top_k, {}
        self._favoured = logits if favoured is None else favoured

    @property
    def has_spans(self):
        return self._spans is not None

    def flat_probs(self):
        """Give the labels and the numbers of all the rows' `probs` in turn, or None for none."""
        if not self._task.has_classes:
            return None
        names: list = self._task.names
        if not self._top_k:
            return names * len(self.logits), self._task.probs(self.logits).ravel().tolist()
        places, probs = self._task.likeliest(self.logits, self._top_k, self._favoured)
        return [names[at] for at in places.ravel().tolist()], probs.ravel().tolist()

    def html(self, row, prediction):
        sides = len(self.texts) // len(self.logits)
        return self._source.as_html(self.texts[row * sides : (row + 1) * sides], prediction)

    def __getitem__(self, name):
        if name in self._made:
            return self._made[name]
        if name == "spans":
            column = self._spans and self._spans(self.texts)
        elif name == "probs" and self._top_k:
            names, probs = self.flat_probs()
            width = len(names) // len(self.logits)
            column = [
                dict(zip(names[at : at + width], probs[at : at + width], strict=True))
                for at in range(0, len(names), width)
            ]
        else:
            column = self._task.column(name, self.logits if name == "probs" else self._favoured)
        return self._made.setdefault(name, column)


def best_names(scores, names: list) -> list[str]:
    """For each row of float32 scores, the name of the first that is highest."""
    rows: cython.Py_ssize_t = len(scores)
    width: cython.Py_ssize_t = len(names)
    own: cython.p_float = floats_at(scores, rows * width)
    found: list = []
    row: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for row in range(rows if width else 0):
        best: cython.Py_ssize_t = 0
        highest: cython.float = own[row * width]
        for at in range(1, width):
            if own[row * width + at] > highest:
                best, highest = at, own[row * width + at]
        found.append(names[best])
    return found


def names_above(scores, cuts, offsets, names: list) -> list[list[str]]:
    """For each row of float32 scores, the names of those above their cuts. The first is the one
    whose score and offset make most."""
    width: cython.Py_ssize_t = len(names)
    own: cython.p_float = floats_at(scores, len(scores) * width)
    bars: cython.p_float = floats_at(cuts, width)
    shifts: cython.p_float = floats_at(offsets, width)
    found: list = []
    row: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for row in range(len(scores)):
        given: list = []
        for at in range(width):
            if own[row * width + at] > bars[at]:
                given.append((-own[row * width + at] - shifts[at], at))
        given.sort()
        for at in range(len(given)):
            given[at] = names[given[at][1]]
        found.append(given)
    return found


def by_name(values, names: list) -> list[dict[str, float]]:
    """Each row of float32 values as a dict."""
    width: cython.Py_ssize_t = len(names)
    own: cython.p_float = floats_at(values, len(values) * width)
    empty: dict = dict.fromkeys(names)  # A copy has its full size from the start.
    found: list = []
    row: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for row in range(len(values)):
        named: dict = empty.copy()
        for at in range(width):
            named[names[at]] = own[row * width + at]
        found.append(named)
    return found
