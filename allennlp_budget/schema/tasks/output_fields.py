"""A batch's output fields, as a list for each."""

import cython

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import floats_at
else:
    from allennlp_budget.buffers import floats_at


@cython.final
@cython.cclass
class OutputFields:
    """Asks the task for each field when it is first wanted."""

    _task: object
    logits = cython.declare(object, visibility="readonly")
    _made: dict
    _texts: object
    _as_html: object

    def __init__(self, task, logits, texts=(), as_html=None):
        self._texts, self._as_html = texts, as_html
        self._task, self.logits, self._made = task, logits, {}

    def html(self, row, prediction):
        sides = len(self._texts) // len(self.logits)
        return self._as_html(self._texts[row * sides : (row + 1) * sides], prediction)

    def __getitem__(self, name):
        if name not in self._made:
            self._made.setdefault(name, self._task.column(name, self.logits))
        return self._made[name]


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
