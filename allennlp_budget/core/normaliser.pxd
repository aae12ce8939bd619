cimport cython


@cython.final
cdef class Normaliser:
    cdef object arrays
    cdef unsigned int* classes
    cdef unsigned int* expanded
    cdef unsigned int* expansions
    cdef long long* pairs
    cdef Py_ssize_t pair_count
    cdef bint has_one_i

    cdef Py_ssize_t normalise(
        self, unsigned int* text, Py_ssize_t start, Py_ssize_t end,
        unsigned int* form, unsigned int* spare, Py_ssize_t room,
    ) noexcept nogil
