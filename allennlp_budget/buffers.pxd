# The compiled side of buffers.py, which says what each of these does.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport PyUnicode_FromKindAndData

cdef extern from *:
    """
    static inline Py_ssize_t budget_widen(PyObject *texts, Py_ssize_t row, unsigned int *points) {
        PyObject *text = PyTuple_GET_ITEM(texts, row);
        Py_ssize_t at, size = PyUnicode_GET_LENGTH(text);
        const void *data = PyUnicode_DATA(text);
        if (PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND)
            for (at = 0; at < size; at++) points[at] = ((const Py_UCS1 *)data)[at];
        else if (PyUnicode_KIND(text) == PyUnicode_2BYTE_KIND)
            for (at = 0; at < size; at++) points[at] = ((const Py_UCS2 *)data)[at];
        else
            memcpy(points, data, 4 * size);
        points[size] = 0;
        return size;
    }
    #define budget_size_of(texts, row) PyUnicode_GET_LENGTH(PyTuple_GET_ITEM(texts, row))
    #ifdef __GNUC__
    #define budget_prefetch(values, at) __builtin_prefetch((values) + (at))
    #else
    #define budget_prefetch(values, at)
    #endif

    /* Each column is added in the same order, so wider vectors change no bit of the sums. */
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    __attribute__((unused, target_clones("avx512f", "avx2", "default")))
    #endif
    static void budget_sum_rows(const float *__restrict table, Py_ssize_t columns,
                                const unsigned int *rows, Py_ssize_t count,
                                float *__restrict out, Py_ssize_t first) {
        Py_ssize_t at, column = 0;
        int lane;
        for (; columns >= 16 && column < columns; column += 16) {
            float sums[16] = {0};
            if (column > columns - 16) column = columns - 16;
            for (at = 0; at < count; at++)
                for (lane = 0; lane < 16; lane++)
                    sums[lane] += table[(rows[at] - 1) * columns + column + lane];
            memcpy(out + first + column, sums, sizeof sums);
        }
        for (; column < columns; column++) {
            float sum = 0;
            for (at = 0; at < count; at++) sum += table[(rows[at] - 1) * columns + column];
            out[first + column] = sum;
        }
    }
    """
    void sum_rows "budget_sum_rows"(
        float* table, Py_ssize_t columns, unsigned int* rows, Py_ssize_t count, float* out,
        Py_ssize_t first,
    ) noexcept nogil
    Py_ssize_t widen "budget_widen"(tuple texts, Py_ssize_t row, unsigned int* points) noexcept nogil
    void prefetch "budget_prefetch"(void* values, Py_ssize_t at) noexcept nogil
    Py_ssize_t size_of "budget_size_of"(tuple texts, Py_ssize_t row) noexcept nogil
    Py_ssize_t length_of "PyUnicode_GetLength"(object text) except -1


cdef inline object space(Py_ssize_t size):
    return PyByteArray_FromStringAndSize(NULL, size)


cdef inline void* _start(object values, Py_ssize_t count, Py_ssize_t width) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(values, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    cdef bint fits = view.itemsize in (1, width) and 0 <= count <= view.len // width
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError("an array has the wrong type or size")
    return start


cdef inline unsigned char* bytes_at(object values, Py_ssize_t count) except? NULL:
    return <unsigned char*>_start(values, count, 1)


cdef inline unsigned int* uints_at(object values, Py_ssize_t count) except? NULL:
    return <unsigned int*>_start(values, count, 4)


cdef inline float* floats_at(object values, Py_ssize_t count) except? NULL:
    return <float*>_start(values, count, 4)


cdef inline long long* longs_at(object values, Py_ssize_t count) except? NULL:
    return <long long*>_start(values, count, 8)


cdef inline unsigned long long* hashes_at(object values, Py_ssize_t count) except? NULL:
    return <unsigned long long*>_start(values, count, 8)


cdef inline Py_ssize_t total_of(long long* lengths, Py_ssize_t count) except -1:
    cdef Py_ssize_t row, total = 0
    for row in range(count):
        if not 0 <= lengths[row] < 1 << 31:
            raise ValueError("a length is out of range")
        total += lengths[row]
    return total


cdef inline unsigned long long times(unsigned long long a, unsigned long long b) noexcept nogil:
    return a * b


cdef inline str string_of(unsigned int* points, Py_ssize_t size):
    return PyUnicode_FromKindAndData(4, points, size)
