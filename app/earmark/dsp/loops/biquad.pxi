def filter_in_place(double[::1] samples, const double[:, ::1] sections):
    """A cascade of high-pass biquads, each given as gain, a1, a2."""
    cdef Py_ssize_t section, i
    cdef double gain, a1, a2, x, y, first, second
    for section in range(sections.shape[0]):
        gain, a1, a2 = sections[section, 0], sections[section, 1], sections[section, 2]
        first = second = 0
        for i in range(samples.shape[0]):
            x = gain * samples[i]
            y = x + first
            first = second - 2 * x - a1 * y
            second = x + 1e-30 - a2 * y  # in digital silence the state would decay into slow denormals
            samples[i] = y
