"""Where HTML's markup ends: tags, comments, declarations, and styles and scripts with their code.

A text ends in a 0, which stops every comparison. Each search gives up at the next opening of its
own kind, so an unclosed one hides no text, and time is linear in the length of any text. A function
that gives an end gives 0 where there is no such thing. The public ones' types are in markup.pxd.
"""

import cython

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import length_of, space, string_of, uints_at, widen
else:
    from allennlp_budget.buffers import length_of, space, string_of, uints_at, widen


def without_markup(text: str, rules: cython.int) -> str:
    """The text with a space for each character of what this version of the rules calls markup."""
    size: cython.Py_ssize_t = length_of(text)
    wide = space(4 * size + 4)
    points: cython.p_uint = uints_at(wide, size + 1)
    widen((text,), 0, points)
    start: cython.Py_ssize_t
    end: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for start in range(size):
        if points[start] == ord("<"):
            end = markup_end(points, start, size) if rules >= 3 else tag_end(points, start, size)
            for at in range(start, end):
                points[at] = ord(" ")
    return string_of(points, size)


def markup_end(text, start, size):
    """The end of any markup that starts with this "<"."""
    if text[start + 1] == ord("!"):
        return (
            _comment_end(text, start, size)
            or _condition_end(text, start, size)
            or _doctype_end(text, start, size)
        )
    if text[start + 1] == ord("?"):
        return _xml_declaration_end(text, start, size)
    if text[start + 1] | 0x20 == ord("s"):
        return (
            _element_end(text, start, size, b"style\0")
            or _element_end(text, start, size, b"script\0")
            or tag_end(text, start, size)
        )
    return tag_end(text, start, size)


def tag_end(text, start, size):
    """The end of the tag that starts with this "<". Before version 3 no other markup is known.

    An attribute needs a value, so that prose such as "x<y and z>3" is not taken for a tag. No part
    may hold "<".
    """
    at: cython.Py_ssize_t = _name_end(text, start + 1 + (text[start + 1] == ord("/")), ord("-"))
    gap: cython.Py_ssize_t
    while at:
        gap = at
        at = _past_spaces(text, at)
        if text[at] == ord(">") or (text[at] == ord("/") and text[at + 1] == ord(">")):
            return at + 1 + (text[at] == ord("/"))
        at = _name_end(text, at, ord("_")) if at > gap else 0
        at = _value_end(text, at + 1, size) if at and text[at] == ord("=") else 0
    return 0


def breaks_line(text, start):
    """Whether this "<" starts `<br>`, or the end tag of a paragraph, division, item or heading."""
    at: cython.Py_ssize_t = _literal_end(text, start, b"</h\0")
    if at and ord("0") <= text[at] <= ord("9"):
        at += 1
    else:
        at = (
            _literal_end(text, start, b"<br\0")
            or _literal_end(text, start, b"</p\0")
            or _literal_end(text, start, b"</div\0")
            or _literal_end(text, start, b"</li\0")
        )
    return at != 0 and (_is_space(text[at]) or text[at] == ord(">") or text[at] == ord("/"))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _comment_end(
    text: cython.p_uint, start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The end of `<!-- ... -->`. As in HTML, `<!-->` is a whole comment."""
    if not _literal_end(text, start, b"<!--\0"):
        return 0
    at: cython.Py_ssize_t
    for at in range(start + 2, size):
        if text[at] == ord("-") and _literal_end(text, at, b"-->\0"):
            return at + 3
        if text[at] == ord("<") and _literal_end(text, at, b"<!--\0"):
            break
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _condition_end(
    text: cython.p_uint, start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The end of Outlook's `<![if ...]>` or `<![endif]>`, with or without a comment's dashes."""
    bracket: cython.Py_ssize_t = _literal_end(text, start, b"<!--\0") or start + 2
    at: cython.Py_ssize_t = _literal_end(text, bracket, b"[if \0")
    if at:
        while at < size and text[at] != ord("]") and not _is_angle(text[at]):
            at += 1
    else:
        at = _literal_end(text, bracket, b"[endif\0")
    if not at:
        return 0
    return _literal_end(text, at, b"]>\0") or _literal_end(text, at, b"]-->\0")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _doctype_end(
    text: cython.p_uint, start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The end of `<!DOCTYPE html PUBLIC "..." "...">`. With more than two names it is prose."""
    at: cython.Py_ssize_t = _literal_end(text, start, b"<!doctype\0")
    if not at or not _is_space(text[at]):
        return 0
    for _ in range(2):
        at = _past_spaces(text, at)
        at = _name_end(text, at, ord("-")) or at
    at = _past_spaces(text, at)
    while _is_quote(text[at]):
        at = _value_end(text, at, size)
        if not at:
            return 0
        at = _past_spaces(text, at)
    return _literal_end(text, at, b">\0")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _xml_declaration_end(
    text: cython.p_uint, start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The end of `<?xml ...?>`, or of Outlook's `<?xml:namespace ... />`."""
    at: cython.Py_ssize_t = _literal_end(text, start, b"<?xml\0")
    if not at:
        return 0
    while at < size and not _is_angle(text[at]):
        at += 1
    return _literal_end(text, at - 1, b"?>\0") or _literal_end(text, at - 1, b"/>\0")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _element_end(
    text: cython.p_uint,
    start: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    name: cython.p_const_char,
) -> cython.Py_ssize_t:
    """The end of `<name ...> ... </name>`."""
    if not _opens(text, start, name):
        return 0
    at: cython.Py_ssize_t
    end: cython.Py_ssize_t
    for at in range(start + 1, size):
        if text[at] != ord("<"):
            continue
        if _opens(text, at, name):
            break
        end = _literal_end(text, at + 2, name) if text[at + 1] == ord("/") else 0
        if end and text[_past_spaces(text, end)] == ord(">"):
            return _past_spaces(text, end) + 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _opens(text: cython.p_uint, start: cython.Py_ssize_t, name: cython.p_const_char) -> cython.bint:
    """Whether this "<" opens an element of that name."""
    at: cython.Py_ssize_t = _literal_end(text, start + 1, name)
    return at != 0 and (_is_space(text[at]) or text[at] == ord(">"))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _literal_end(
    text: cython.p_uint, start: cython.Py_ssize_t, literal: cython.p_const_char
) -> cython.Py_ssize_t:
    """The end of a lower-case literal that the text has here in any case.

    The literal spells out its closing 0, since uncompiled it has none of its own.
    """
    size: cython.Py_ssize_t = 0
    while literal[size]:
        point: cython.int = text[start + size]
        if ord("A") <= point <= ord("Z"):
            point |= 0x20
        if point != literal[size]:
            return 0
        size += 1
    return start + size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _past_spaces(text: cython.p_uint, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while _is_space(text[at]):
        at += 1
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _name_end(text: cython.p_uint, at: cython.Py_ssize_t, also: cython.uint) -> cython.Py_ssize_t:
    if not ord("a") <= text[at] | 0x20 <= ord("z"):
        return 0
    while (
        ord("a") <= text[at] | 0x20 <= ord("z")
        or ord("0") <= text[at] <= ord(":")
        or text[at] == ord("-")
        or text[at] == also
    ):
        at += 1
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _value_end(
    text: cython.p_uint, start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    at: cython.Py_ssize_t = start
    if _is_quote(text[start]):
        at += 1
        while at < size and text[at] != text[start] and text[at] != ord("<"):
            at += 1
        return at + 1 if text[at] == text[start] else 0
    while at < size and not (_is_space(text[at]) or _is_quote(text[at]) or _is_angle(text[at])):
        at += 1
    return at if at > start else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_space(point: cython.uint) -> cython.bint:
    return point == ord(" ") or ord("\t") <= point <= ord("\r")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_quote(point: cython.uint) -> cython.bint:
    return point == ord('"') or point == ord("'")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_angle(point: cython.uint) -> cython.bint:
    return point == ord("<") or point == ord(">")
