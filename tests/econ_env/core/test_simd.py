"""The kernels' own `exp`, `log` and normal draws, against plain references."""

import math

import numba
import numpy as np
import pytest

from econ_env.core import simd, streams


def applied(function, values):
    out = np.empty(len(values))

    @numba.njit
    def loop(values, out):
        for i in range(len(values)):
            out[i] = function(values[i])

    loop(values, out)
    return out


def test_exp_and_log_are_within_four_units_in_the_last_place():
    rng = np.random.default_rng(0)
    exponents = np.hstack([rng.uniform(-708, 709, 50_000), rng.normal(size=50_000), 0, 1e-12])
    powers = np.exp(exponents)
    np.testing.assert_array_max_ulp(applied(simd.exp, exponents), powers, 4)
    np.testing.assert_array_max_ulp(applied(simd.log, powers), np.log(powers), 4)


def test_exp_and_log_stay_finite_at_the_ends():
    low, high = applied(simd.exp, np.array([-1e9, np.inf]))
    assert 0 < low < 1e-300
    assert 1e300 < high < np.inf
    assert applied(simd.log, np.zeros(1)) == pytest.approx(-709, abs=1)


@pytest.mark.parametrize("n", [1, 2, 7, 100])
def test_normal_draws_follow_the_polar_method_and_use_no_more_of_the_stream(n):
    ours, plain = streams.seeded(3), streams.seeded(3)
    streams.fill_normal(ours, 0, drawn := np.empty(n))
    expected = []
    while len(expected) < n:
        x, y = 2 * streams.uniforms(plain, 2)[0] - 1
        if (radius := x * x + y * y) < 1:
            expected += [each * math.sqrt(-2 * math.log(radius) / radius) for each in (x, y)]
    assert drawn == pytest.approx(expected[:n], rel=1e-13)
    assert ours == plain
