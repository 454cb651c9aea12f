"""One random stream per replica: SplitMix64 (Steele, Lea and Flood, 2014).

A stream is a single uint64 in an array, so it is cheap to pass to a kernel and to save.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.core import simd
from econ_env.core.jit import inlined, kernel

Streams = NDArray[np.uint64]

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def unseeded(n_envs: int) -> Streams:
    """Streams that start from the operating system's entropy."""
    return np.random.SeedSequence().generate_state(n_envs, np.uint64).astype(np.uint64)


def seeded(seed: int, n_envs: int = 1) -> Streams:
    """The streams of seeds `seed`, `seed + 1`, and so on."""
    first = np.uint64(checks.integer("seed", seed) % 2**64)
    return _scramble_all(first + np.arange(n_envs, dtype=np.uint64))


def uniforms(streams: Streams, n: int) -> NDArray[np.float64]:
    """The next `n` draws of `uniform` from every stream, without compiling anything."""
    states = streams[:, None] + np.arange(1, n + 1, dtype=np.uint64) * _INCREMENT
    streams += np.array([n], np.uint64) * _INCREMENT
    return (_scramble_all(states) >> np.uint64(11)) * 2.0**-53


def _scramble_all(states: Streams) -> Streams:
    scramble: Any = getattr(_scramble, "py_func", _scramble)  # which works on whole arrays
    return scramble(states)


@kernel
def _scramble(x: np.uint64) -> np.uint64:
    x = (x ^ (x >> np.uint64(30))) * _MULTIPLIERS[0]
    x = (x ^ (x >> np.uint64(27))) * _MULTIPLIERS[1]
    return x ^ (x >> np.uint64(31))


@kernel
def uniform(streams: Streams, replica: int) -> float:
    """A draw from [0, 1)."""
    streams[replica] += _INCREMENT
    return float(_scramble(streams[replica]) >> np.uint64(11)) * 2.0**-53


@kernel
def fill_normal(streams: Streams, replica: int, out: NDArray[np.float64]) -> None:
    """Fill `out` with standard normal draws, by Marsaglia's polar method."""
    i, x, y = 0, 0.0, 0.0
    while i < len(out):  # first the points, in a loop with no branch that is hard to predict
        x, y = 2 * uniform(streams, replica) - 1, 2 * uniform(streams, replica) - 1
        out[min(i + 1, len(out) - 1)], out[i] = y, x
        i += 2 * ((x * x + y * y > 0) & (x * x + y * y < 1))
    for i in range(len(out) // 2):
        scale = _polar_scale(out[2 * i], out[2 * i + 1])
        out[2 * i], out[2 * i + 1] = out[2 * i] * scale, out[2 * i + 1] * scale
    if len(out) % 2:
        out[-1] *= _polar_scale(x, y)


@inlined
def _polar_scale(x: float, y: float) -> float:
    return math.sqrt(-2 * simd.log(x * x + y * y) / (x * x + y * y))
