cdef enum:
    LANES = 16


def solve_toeplitz_hankel(const double[:, ::1] lags, double[:, ::1] sides):
    """For each column, solves (lags[|i - j|] + lags[i + j]) x = sides by Cholesky, and leaves x in `sides`.

    The columns, a multiple of 16, run side by side, which lets the compiler use vector instructions.
    """
    cdef Py_ssize_t n = sides.shape[0], block, start, i, j, k, lane
    # Row n holds the right-hand side, which the factorisation then substitutes forward.
    cdef double[:, :, ::1] lower = np.empty((n + 1, n, LANES), np.float64)
    cdef double[LANES] total
    cdef double* a
    cdef double* b
    for block in range(sides.shape[1] // LANES):
        start = block * LANES
        for i in range(n + 1):
            for j in range(min(i + 1, n)):
                if i < n:
                    for lane in range(LANES):
                        total[lane] = lags[i - j, start + lane] + lags[i + j, start + lane]
                else:
                    for lane in range(LANES):
                        total[lane] = sides[j, start + lane]
                a, b = &lower[i, 0, 0], &lower[j, 0, 0]
                for k in range(j):
                    for lane in range(LANES):
                        total[lane] -= a[k * LANES + lane] * b[k * LANES + lane]
                if i == j:  # the diagonal is kept inverted
                    for lane in range(LANES):
                        a[j * LANES + lane] = 1 / sqrt(total[lane])
                else:
                    for lane in range(LANES):
                        a[j * LANES + lane] = total[lane] * b[j * LANES + lane]
        for i in range(n - 1, -1, -1):
            for lane in range(LANES):
                total[lane] = lower[n, i, lane]
            for k in range(i + 1, n):
                for lane in range(LANES):
                    total[lane] -= lower[k, i, lane] * sides[k, start + lane]
            for lane in range(LANES):
                sides[i, start + lane] = total[lane] * lower[i, i, lane]
