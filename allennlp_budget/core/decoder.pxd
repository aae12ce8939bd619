cimport cython


@cython.final
cdef class Decoder:
    cdef object arrays
    cdef unsigned char* names
    cdef long long* named
    cdef long long* windows_1252
    cdef Py_ssize_t name_count

    cdef bint starts_reference(self, unsigned int* text, Py_ssize_t start) noexcept nogil
    cdef Py_ssize_t decode(
        self, unsigned int* text, Py_ssize_t start, Py_ssize_t end, unsigned int* out,
        bint blanks_markup,
    ) noexcept nogil
    cdef void restore_offsets(
        self, unsigned int* text, Py_ssize_t size, long long* offsets,
        Py_ssize_t first, Py_ssize_t last,
    ) noexcept nogil
