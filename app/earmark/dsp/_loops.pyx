# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The recursions that numpy cannot batch. They check no bounds: each has one caller, which sizes the arrays."""

from libc.math cimport INFINITY, M_PI, cos, floor, sin, sqrt

import numpy as np

include "loops/biquad.pxi"
include "loops/dtw.pxi"
include "loops/envelope.pxi"
include "loops/mcep.pxi"
include "loops/swipe.pxi"
