cimport cython


cdef extern from "paths.h":
    ctypedef struct budget_pass:
        pass

    ctypedef struct budget_network:
        const signed char* table
        const budget_pass* passes
        const float* numbers
        const short* weights
        long long row_bytes, blank_row, pass_count, features, outputs

    ctypedef void (*budget_run)(
        const budget_network*, const void*, const void*, long long, float*
    ) noexcept nogil
    budget_run budget_path(const char* name)


@cython.final
cdef class Kernel:
    cdef object arrays
    cdef budget_network network
    cdef budget_run path
    cdef readonly Py_ssize_t rows

    cdef void run(
        self, long long* rows, long long* lengths, Py_ssize_t texts, float* logits
    ) noexcept nogil
