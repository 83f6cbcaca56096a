def add_interpolated(float[:, ::1] total, Py_ssize_t first, const float[:, ::1] rows, const double[::1] positions):
    """Adds `rows`, read at fractional positions before the last row, to the columns of `total` from `first` on."""
    cdef Py_ssize_t frame, k, row
    cdef float share
    for frame in range(positions.shape[0]):
        row = <Py_ssize_t>floor(positions[frame])
        share = <float>(positions[frame] - row)
        for k in range(rows.shape[1]):
            total[frame, first + k] += rows[row, k] + share * (rows[row + 1, k] - rows[row, k])
