"""95% confidence intervals, from Student's t or the bootstrap. SciPy is imported on first use."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def interquartile_mean(*groups: ArrayLike) -> tuple[float, Interval]:
    """The mean without the lowest and highest quarter, and its percentile bootstrap interval.

    Agarwal et al. (2021) recommend it over seeds. Several groups, such as tasks, are pooled, and
    each is resampled on its own. Their library, rliable, wants groups of one size. Here the value
    is the one that it would give if each group were repeated whole until all had one size.
    """
    common_size = math.lcm(*(np.size(group) for group in groups))
    n_pooled = common_size * len(groups)
    cut = (n_pooled // 4) / n_pooled  # the share that goes at each end: only whole values do

    def middle(*samples: NDArray[np.float64], axis: int = -1) -> NDArray[np.float64]:
        pooled, sizes = np.concatenate(samples, axis), [each.shape[axis] for each in samples]
        order = pooled.argsort(axis)
        shares = np.repeat(1 / np.multiply(sizes, len(sizes)), sizes)[order]
        reached = shares.cumsum(axis)
        kept = reached.clip(cut, 1 - cut) - (reached - shares).clip(cut, 1 - cut)
        return np.average(np.take_along_axis(pooled, order, axis), axis, kept).round(12)

    return _bootstrapped(middle, groups)


def chance_of_beating(pairs: Sequence[tuple[ArrayLike, ArrayLike]]) -> tuple[float, Interval]:
    """How often a value of a pair's first group is above one of its second, as a mean over pairs.

    A tie counts half. This is the probability of improvement of Agarwal et al. (2021).
    """

    def chance(*samples: Any, axis: int = -1) -> Any:
        both = zip(samples[::2], samples[1::2], strict=True)
        leads = [np.sign(a[..., None] - b[..., None, :]).mean(axis=(-2, -1)) for a, b in both]
        return (1 + np.mean(leads, axis=0)) / 2

    return _bootstrapped(chance, [group for pair in pairs for group in pair])


def _bootstrapped(
    statistic: Callable[..., Any], groups: Sequence[ArrayLike]
) -> tuple[float, Interval]:
    """The same values give the same interval. SciPy wants two in a group, so a lone one repeats."""
    from scipy import stats

    samples = [np.resize(np.sort(np.asarray(g, float)), max(2, np.size(g))) for g in groups]
    options = {"n_resamples": _N_RESAMPLES, "batch": 1000, "method": "percentile", "rng": 0}
    low, high = stats.bootstrap(samples, statistic, **options).confidence_interval
    return float(statistic(*samples)), (float(low), float(high))


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit  # loads much faster than scipy.stats

    return float(stdtrit(degrees, 0.975))
