"""`exp` and `log` in plain arithmetic, so that a loop over them can use SIMD.

Both split off a power of 2, which is a field in the bits of a float, and sum a series for the rest.
They are within four units in the last place of the true value.
"""

import math

import numpy as np

from econ_env.core.jit import fused

_LOG_2 = math.log(2)
_LOG_2_HIGH, _LOG_2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # Cody and Waite
_FRACTION_BITS, _BIAS = 52, 1023
_ROUNDER = 1.5 * 2**52  # adding it rounds to an integer, which is then in the lowest bits
_ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.int64)
_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(13, -1, -1)])
_LOG_SERIES = np.array([2 / k for k in range(21, 0, -2)])  # of 2 atanh(s) / s, in powers of s ** 2


@fused
def exp(x: float) -> float:
    """Beyond the range of floats, it stays near the largest or the smallest one."""
    x = min(max(x, -708.0), 709.0)
    rounded = np.float64(x * (1 / _LOG_2) + _ROUNDER)
    power, total = rounded - _ROUNDER, 0.0
    rest = x - power * _LOG_2_HIGH - power * _LOG_2_LOW
    for term in _EXP_SERIES:
        total = total * rest + term
    return total * np.int64((rounded.view(np.int64) + _BIAS) << _FRACTION_BITS).view(np.float64)


@fused
def log(x: float) -> float:
    """`x` must not be negative. The result for 0 is about -709."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF) >> _FRACTION_BITS
    rest = np.int64(bits - (power << _FRACTION_BITS)).view(np.float64)  # from 0.71 to 1.41
    s, total = (rest - 1) / (rest + 1), 0.0
    for term in _LOG_SERIES:
        total = total * (s * s) + term
    return np.int32(power) * _LOG_2 + s * total
