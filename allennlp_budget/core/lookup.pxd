cimport cython


@cython.final
cdef class HashTable:
    cdef object _array
    cdef unsigned long long* _slots
    cdef Py_ssize_t _last
    cdef int _shift
    cdef unsigned long long _numbers
    cdef bint _has_short_hashes

    cdef void replace_at(self, unsigned long long* keys, Py_ssize_t count, long long missing) noexcept nogil
    cdef inline Py_ssize_t _slot(self, unsigned long long stirred) noexcept nogil
    cdef inline unsigned int _find(self, unsigned long long stirred) noexcept nogil


@cython.final
cdef class NgramIndex:
    cdef object _arrays
    cdef Py_ssize_t _count
    cdef int _order
    cdef unsigned int* _words
    cdef unsigned long long _last_row
    cdef HashTable _table
    cdef unsigned char* _filter
    cdef int _filter_shift

    cdef void _effects(
        self, unsigned long long* rows, Py_ssize_t start, Py_ssize_t end, float* weights,
        Py_ssize_t columns, float* sums, float* out,
    ) noexcept nogil
    cdef inline unsigned int _place(self, unsigned long long key, bint is_run) noexcept nogil


@cython.final
cdef class Scan:
    cdef NgramIndex index
    cdef object arrays
    cdef unsigned long long* candidates
    cdef unsigned int* found
    cdef unsigned char* seen

    cdef Py_ssize_t find(
        self, unsigned long long* rows, Py_ssize_t start, Py_ssize_t size,
        unsigned int* runs, Py_ssize_t first_run, Py_ssize_t run_count,
    ) noexcept nogil
    cdef void score(
        self, Py_ssize_t count, float* weights, float* masses, float* bias, Py_ssize_t columns,
        float* out, Py_ssize_t first,
    ) noexcept nogil
