cdef void discount_one(
    float* logits, Py_ssize_t first, Py_ssize_t columns, Py_ssize_t known, Py_ssize_t words,
    double usual, double extra,
) noexcept nogil
