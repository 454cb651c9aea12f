"""95% confidence intervals, from Student's t or the bootstrap. SciPy is imported on first use."""

import math
from functools import partial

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
    from scipy import stats

    sample = np.sort(np.asarray(values, dtype=np.float64))
    if len(sample) == 1:
        return float(sample[0]), (float(sample[0]), float(sample[0]))
    middle = partial(stats.trim_mean, proportiontocut=0.25)
    low, high = stats.bootstrap(
        [sample], middle, n_resamples=_N_RESAMPLES, method="percentile", rng=0
    ).confidence_interval
    return float(middle(sample)), (float(low), float(high))


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit  # loads much faster than scipy.stats

    return float(stdtrit(degrees, 0.975))
