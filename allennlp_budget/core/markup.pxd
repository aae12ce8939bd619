cdef Py_ssize_t tag_end(unsigned int* text, Py_ssize_t start, Py_ssize_t size) noexcept nogil
cdef Py_ssize_t markup_end(unsigned int* text, Py_ssize_t start, Py_ssize_t size) noexcept nogil
cdef bint breaks_line(unsigned int* text, Py_ssize_t start) noexcept nogil
