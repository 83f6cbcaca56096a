def pitch_windows(const double[::1] samples, const Py_ssize_t[::1] centres, const double[::1] periods, int size):
    """Three periods around each centre, under a Hann window of unit energy, with their mean removed.

    `samples` must reach size / 2 beyond every centre, and three periods must be under size - 2.
    """
    frames = np.zeros((centres.shape[0], size), np.float32)
    cdef float[:, ::1] out = frames
    cdef double[::1] window = np.empty(size // 2)
    cdef const double* x
    cdef Py_ssize_t frame, k, half
    cdef double turn, cosine, before, weight, area, energy, total, mean, scale
    for frame in range(centres.shape[0]):
        x, half = &samples[centres[frame]], <Py_ssize_t>(1.5 * periods[frame] + 0.5)
        before = cos(M_PI / (1.5 * periods[frame]))
        turn, cosine = 2 * before, 1
        window[0] = area = energy = 1
        total = x[0]
        for k in range(1, half + 1):
            cosine, before = turn * cosine - before, cosine
            window[k] = weight = 0.5 + 0.5 * cosine
            area += 2 * weight
            energy += 2 * weight * weight
            total += weight * (x[k] + x[-k])
        mean, scale = total / area, 1 / sqrt(energy)
        for k in range(half + 1):
            out[frame, half + k] = <float>((x[k] - mean) * window[k] * scale)
        for k in range(1, half + 1):
            out[frame, half - k] = <float>((x[-k] - mean) * window[k] * scale)
    return frames


def smoothed_power(const float[:, ::1] spectra, const double[::1] spacings):
    """Power, folded about F0 / 2 and averaged over 2/3 F0. `spectra` has real and imaginary parts in turn.

    `spacings` is F0 in bins, and must be under half their number.
    """
    cdef Py_ssize_t bins = spectra.shape[1] // 2, frame, k, reach, folded
    smoothed = np.zeros((spectra.shape[0], bins), np.float32)
    cdef float[:, ::1] out = smoothed
    cdef float[::1] room = np.empty(3 * bins, np.float32), replica = np.empty(bins, np.float32)
    cdef float* power = &room[bins]
    cdef float* row
    cdef const float* parts
    cdef float share, weight
    cdef double width
    cdef Py_ssize_t shift
    for frame in range(spectra.shape[0]):
        parts, row = &spectra[frame, 0], &out[frame, 0]
        for k in range(bins):
            power[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]
        folded = <Py_ssize_t>spacings[frame]
        share = <float>(spacings[frame] - folded)
        for k in range(folded + 1):
            replica[k] = (1 - share) * power[folded - k] + share * power[folded - k + 1]
        for k in range(folded + 1):
            power[k] += replica[k]
        # A sum of shifted copies: the difference of running sums would lose the valleys in rounding.
        width = spacings[frame] * 2 / 3
        reach = <Py_ssize_t>(width / 2 + 0.5)
        for k in range(1, reach + 1):
            power[-k], power[bins - 1 + k] = power[k], power[bins - 1 - k]
        weight = <float>(min(width, 1.0) / width)
        for k in range(bins):
            row[k] = weight * power[k]
        for shift in range(1, reach + 1):
            weight = <float>(min(width / 2 + 0.5 - shift, 1.0) / width)
            for k in range(bins):
                row[k] += weight * (power[k - shift] + power[k + shift])
    return smoothed
