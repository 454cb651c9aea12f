"""95% confidence intervals, from Student's t or the bootstrap."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]
_N_RESAMPLES = 10_000


def mean_interval(values: ArrayLike) -> Interval | None:
    """The interval for the mean of independent values. There is none for a single value."""
    sample = np.asarray(values, dtype=np.float64)
    if len(sample) < 2:
        return None
    half = t_quantile(len(sample) - 1) * sample.std(ddof=1) / math.sqrt(len(sample))
    return float(sample.mean() - half), float(sample.mean() + half)


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Interval | None:
    """The interval for the ratio of two totals over paired values, by the delta method."""
    top, bottom = np.asarray(numerators), np.asarray(denominators)
    ratio = top.sum() / bottom.sum()
    return mean_interval(ratio + (top - ratio * bottom) / bottom.mean())


def interquartile_mean(values: ArrayLike) -> tuple[float, Interval]:
    """The mean without the lowest and highest quarter, and its percentile bootstrap interval.

    Agarwal et al. (2021) recommend it over seeds. The same values give the same interval.
    """
    sample = np.sort(np.asarray(values, dtype=np.float64))
    middle = slice(len(sample) // 4, len(sample) - len(sample) // 4)
    resamples = np.random.default_rng(0).choice(sample, (_N_RESAMPLES, len(sample)))
    low, high = np.quantile(np.sort(resamples)[:, middle].mean(axis=1), [0.025, 0.975])
    return float(sample[middle].mean()), (float(low), float(high))


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t, to 0.001: exact to 3 degrees, then Fisher's expansion."""
    if degrees <= 3:
        return (12.7062, 4.3027, 3.1824)[degrees - 1]
    z = NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / degrees ** (k + 1) for k, term in enumerate(terms))
