"""The optimal tax formula of Saez (2001), applied bracket by bracket.

Raise rate t of one bracket a little. Each worker pays more on the part m of their income that
lies in the bracket, which costs society g, their welfare weight, per coin of revenue. Those who
end in the bracket also earn less, by elasticity e. At the optimum the two effects cancel:

    t / (1 - t) = sum((1 - g) m) / (e * sum of the incomes that end in the bracket)

For narrow brackets this is (1 - G) / (1 - G + a e), and for one bracket (1 - G) / (1 - G + e).

Where people may also stop working, each loses the state the tax T on its income z if it does. With
a participation elasticity eta, the sum above becomes that of (1 - g - eta T / (z - T)) m. With no
other response, T / (z - T) = (1 - g) / eta, which is negative where g is above 1 (Saez, 2002).
"""

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import Allocation, WelfareFunction, call_welfare

_MAX_GROUPS, _N_NEWTON_STEPS, _HIGHEST_RATE = 128, 15, 0.99


def saez_rates(incomes: Floats, weights: Floats, cutoffs: Floats, elasticity: float) -> Floats:
    """The formula's rates, (..., brackets), for incomes and weights of shape (..., workers).

    A weight of 1 values a coin as the state does, as the mean does under equal rebates. A bracket
    that nobody reaches takes the rate of the one below.
    """
    rates = np.zeros((*incomes.shape[:-1], len(cutoffs)))
    for k, (bottom, top) in enumerate(zip(cutoffs, [*cutoffs[1:], np.inf], strict=True)):
        gain = ((1 - weights) * np.clip(incomes - bottom, 0, top - bottom)).sum(axis=-1).clip(0)
        loss = elasticity * (incomes * ((incomes > bottom) & (incomes <= top))).sum(axis=-1)
        rates[..., k] = rates[..., k - 1]
        np.divide(gain, gain + loss, out=rates[..., k], where=gain + loss > 0)
    return rates


def saez_rates_with_participation(
    incomes: Floats,
    weights: Floats,
    cutoffs: Floats,
    elasticity: float,
    participation: Floats,
    lowest: float,
) -> Floats:
    """Saez's rates for workers with these participation elasticities, and none under `lowest`.

    A worker's tax depends on every rate up to its own, so Newton's method finds them together.
    """
    parts = bracket_parts(incomes, cutoffs)
    shares = parts / np.maximum(incomes, 1e-300)[..., None]
    ends_in = np.searchsorted(cutoffs[1:], incomes)[..., None] == np.arange(len(cutoffs))
    gain = ((1 - weights)[..., None] * parts).sum(axis=-2)
    loss = elasticity * (incomes[..., None] * ends_in).sum(axis=-2)
    at_stake = (participation[..., None] * parts).swapaxes(-1, -2)
    rates = saez_rates(incomes, weights, cutoffs, elasticity).clip(max=_HIGHEST_RATE)
    for _ in range(_N_NEWTON_STEPS):
        kept = 1 - shares @ rates[..., None]
        excess = gain - loss * rates / (1 - rates) - (at_stake @ (1 / kept - 1))[..., 0]
        own_slope = loss / (1 - rates) ** 2 + 1e-9 * parts.sum(axis=-2) + 1e-100
        slope = at_stake @ (shares / kept**2) + own_slope[..., None] * np.eye(len(cutoffs))
        held = np.where(excess < 0, rates <= lowest, rates >= _HIGHEST_RATE)
        slope = np.where(held[..., None], np.eye(len(cutoffs)), slope)
        step = np.linalg.solve(slope, (excess * ~held)[..., None])[..., 0]
        rates = (rates + step.clip(max=(1 - rates) / 2)).clip(lowest, _HIGHEST_RATE)
    return rates


def bracket_parts(incomes: Floats, cutoffs: Floats) -> Floats:
    """The part of each income that lies in each bracket, on a new last axis."""
    return np.clip(incomes[..., None] - cutoffs, 0, np.diff(cutoffs, append=np.inf))


def inverse_income_weights(incomes: Floats, floor: float) -> Floats:
    """The weights of the inverse-income and the fixed-weight objective."""
    return 1 / np.maximum(incomes, floor)


def rank_weights(incomes: Floats) -> Floats:
    """The weights that equality x productivity puts on coin: falling evenly from poor to rich."""
    ranks = incomes.argsort(axis=-1, kind="stable").argsort(axis=-1)
    return incomes.shape[-1] - 1.0 - ranks


def isoelastic_weights(utilities: Floats, floor: float, aversion: float) -> Floats:
    """The weights that the power mean puts on utility. Under the floor, they are the floor's."""
    counted = np.maximum(utilities, floor)
    return (counted.min(axis=-1, keepdims=True) / counted) ** aversion


def rawlsian_weights(utilities: Floats) -> Floats:
    return 1.0 * (utilities == utilities.min(axis=-1, keepdims=True))


def measured_weights(function: WelfareFunction, shown: Allocation, gift: Allocation) -> Floats:
    """How much a user's function rises as each worker gets `gift`, in shape (replicas, workers).

    The gifts add up from the best off down, so that nobody changes rank, and the last of those who
    tie for the least still counts. Many workers are taken in groups of neighbours.
    """
    ranks = (-shown.utility).argsort(axis=1, kind="stable").argsort(axis=1)
    n_groups = min(ranks.shape[1], _MAX_GROUPS)
    groups, values = ranks * n_groups // ranks.shape[1], []
    for n_given in range(n_groups + 1):
        raised = (has + more * (groups < n_given) for has, more in zip(shown, gift, strict=True))
        values.append(call_welfare(function, Allocation(*raised)))
    by_group = np.diff(values, axis=0).T / np.bincount(groups[0])
    return np.take_along_axis(by_group, groups, axis=1)
