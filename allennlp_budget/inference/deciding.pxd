cdef double margin_of(float* logits, Py_ssize_t start, Py_ssize_t columns, float* cuts) noexcept nogil
cdef double lead_of(float* logits, Py_ssize_t start, Py_ssize_t columns) noexcept nogil
