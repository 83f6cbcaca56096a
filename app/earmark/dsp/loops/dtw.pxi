# Row i of a search spans the columns low[i] to high[i], both rising. `steps` holds the rows end to end.
# `costs` has two rows, for even and odd i, with column j at j + 1.

cdef enum:
    FROM_ABOVE = 0
    FROM_DIAGONAL = 1
    FROM_LEFT = 2


cdef inline void _row(
    const double* distances, Py_ssize_t width, double diagonal_weight,
    const double* above, double* here, unsigned char* steps,
) noexcept nogil:
    """Ties go to the cell above, then the one to the left, then the diagonal."""
    cdef Py_ssize_t k
    cdef double up, diagonal, left, best, cost = INFINITY
    here[0] = INFINITY
    for k in range(width):
        up, diagonal = above[k + 1] + distances[k], above[k] + diagonal_weight * distances[k]
        best = diagonal if diagonal < up else up
        left = cost + distances[k]
        cost = left if left < best else best
        here[k + 1] = cost
        steps[k] = (up > cost) + (up > cost) * (left <= cost)


def advance_rows(
    const double[:, ::1] distances, Py_ssize_t first_row, const Py_ssize_t[::1] low, const Py_ssize_t[::1] high,
    double[:, ::1] costs, unsigned char[::1] steps,
):
    """Some rows, from their distances to the columns from low[first_row] on. A diagonal weighs 2."""
    cdef Py_ssize_t i, at = 0
    for i in range(first_row, first_row + distances.shape[0]):
        _row(
            &distances[i - first_row, low[i] - low[first_row]], high[i] - low[i], 2,
            &costs[i % 2, low[i]], &costs[1 - i % 2, low[i]], &steps[at],
        )
        at += high[i] - low[i]


def search_band(
    const double[:, ::1] first, const double[:, ::1] second, const Py_ssize_t[::1] low,
    const Py_ssize_t[::1] high, unsigned char[::1] steps,
):
    """All rows, with every step weighing 1. Distances are taken directly, so that equal frames tie exactly."""
    cdef double[:, ::1] costs = np.full((2, second.shape[0] + 1), np.inf)
    cdef double[::1] distances = np.empty(second.shape[0])
    cdef Py_ssize_t i, j, dimension, at = 0
    cdef double total, gap
    costs[0, 0] = 0
    for i in range(first.shape[0]):
        for j in range(low[i], high[i]):
            total = 0
            for dimension in range(first.shape[1]):
                gap = first[i, dimension] - second[j, dimension]
                total += gap * gap
            distances[j] = sqrt(total)
        _row(&distances[low[i]], high[i] - low[i], 1, &costs[i % 2, low[i]], &costs[1 - i % 2, low[i]], &steps[at])
        at += high[i] - low[i]


def trace_back(const unsigned char[::1] steps, const Py_ssize_t[::1] low, const Py_ssize_t[::1] high):
    """The path's rows and columns, from the first cell to the last."""
    cdef Py_ssize_t i = low.shape[0] - 1, j = high[i] - 1, at = i + j + 2
    cdef Py_ssize_t start = steps.shape[0] - (high[i] - low[i])
    cdef unsigned char step
    path = np.empty((2, at), np.intp)
    cdef Py_ssize_t[:, ::1] cells = path
    while i >= 0 and j >= 0:
        if not low[i] <= j < high[i]:
            raise ValueError("the frames are not finite")
        at -= 1
        cells[0, at], cells[1, at] = i, j
        step = steps[start + j - low[i]]
        j -= step != FROM_ABOVE
        if step != FROM_LEFT:
            i -= 1
            start -= high[i] - low[i] if i >= 0 else 0
    return path[:, at:]
