cimport cython

from allennlp_budget.core.decoder cimport Decoder
from allennlp_budget.core.normaliser cimport Normaliser


@cython.final
cdef class Splitter:
    cdef object _table
    cdef unsigned int* _entries
    cdef Normaliser _normaliser
    cdef Decoder _decoder
    cdef unsigned int _clings
    cdef bint _reads_html  # Whether it knows more of HTML than its tags.
    cdef bint _sees_earlier_words  # Whether they can decide where a cluster ends.

    cdef Py_ssize_t split_one(
        self, tuple texts, Py_ssize_t row, unsigned int* text, unsigned long long* out,
        long long* offsets, Py_ssize_t written, unsigned int* form, unsigned int* spare,
        Py_ssize_t room,
    ) noexcept nogil
    cdef Py_ssize_t spell_one(
        self, unsigned int* text, Py_ssize_t start, Py_ssize_t end, unsigned int* decoded,
        unsigned int* form, unsigned int* spare, unsigned int* out, Py_ssize_t written,
    ) noexcept nogil
    cdef Py_ssize_t _normal(
        self, unsigned int* text, Py_ssize_t start, Py_ssize_t end,
        unsigned int* form, unsigned int* spare, Py_ssize_t room,
    ) noexcept nogil
    cdef Py_ssize_t _split(
        self, tuple texts, Py_ssize_t count, unsigned int* text, unsigned long long* out,
        long long* offsets, long long* counts, unsigned int* form, unsigned int* spare,
        Py_ssize_t room,
    ) noexcept nogil
    cdef Py_ssize_t _split_text(
        self, unsigned int* text, Py_ssize_t size, bint is_decoded, unsigned long long* out,
        long long* offsets, Py_ssize_t written, unsigned int* form, unsigned int* spare,
        Py_ssize_t room,
    ) noexcept nogil
    cdef Py_ssize_t _markup_end(
        self, unsigned int* text, Py_ssize_t start, Py_ssize_t size
    ) noexcept nogil
    cdef bint _is_reference(self, unsigned int* text, Py_ssize_t start) noexcept nogil
    cdef Py_ssize_t _cluster_end(self, unsigned int* text, Py_ssize_t start) noexcept nogil
    cdef bint _follows(
        self, unsigned int* text, Py_ssize_t first, Py_ssize_t at, unsigned int passed,
        unsigned int wanted,
    ) noexcept nogil
