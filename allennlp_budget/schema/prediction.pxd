cdef class _Slots:
    cdef public object words_read, words_total, stage
    cdef public object premise_spans, hypothesis_spans
    cdef public object evidence, premise_evidence, hypothesis_evidence
    cdef object _label, _labels, _probs, _value, _spans
    cdef object _columns
    cdef Py_ssize_t _row

    cdef object _read(self, object known, str name)
