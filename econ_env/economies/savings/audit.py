"""Scores a path of rates twice: with households who are surprised, and with ones who foresee it.

Households who take today's rates as lasting can be fooled. Those who foresee all rates and prices
cannot. Their economy is a fixed point: a path of capital gives prices, the households plan backward
from the end, and their savings must give that path of capital again. The last rates hold for ever.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import kernel
from econ_env.economics.brackets import Floats
from econ_env.economies.savings import market, rules
from econ_env.economies.savings.paths import Start
from econ_env.economies.savings.state import CONSUMPTION, MASS, NET, PRICES, SAVINGS, Params
from econ_env.economies.savings.utility import utility_of

_TOLERANCE = 1e-6  # of the first capital, in any period, discounted
_DAMPING, _MEMORY, _MAX_ROUNDS = 0.3, 12, 400


class Audit(NamedTuple):
    """Gains of 0.1 are as good as 10% more consumption for all, net of the cost of work."""

    surprised: float
    foreseen: float  # NaN if no such economy was found
    plans: Floats  # of those who foresee: (periods, consumption and savings, skills, assets)


def audit(start: Start, rates: Floats) -> Audit:
    """Score rates of shape (periods, instruments), with surprise and with foresight."""
    rates = rates[: 2 * start.n_tail_periods]  # what comes later has no weight
    n_periods = max(len(rates) + start.n_tail_periods // 2, start.n_tail_periods)
    (surprised,), (capital,), end = start.surprised(rates[None], n_periods)
    held = np.pad(rates, [(0, n_periods - len(rates)), (0, 0)], "edge")
    first, weights = start.replica.households[0], start.weights(n_periods)
    plans, utility = np.empty((n_periods, 2, *first.shape[1:])), np.empty(n_periods)
    markets = np.repeat(end.earnings, n_periods, axis=0), np.zeros(n_periods, PRICES)
    markets[1]["wage"] = end.prices["wage"]

    def saved(guess: Floats) -> Floats:
        """Both are in units of the first capital."""
        households, found = first.copy(), guess * capital[0]
        households[CONSUMPTION] = end.households[0, CONSUMPTION]
        _foresee(tuple(start.params), held, households, *markets, plans, found, utility)
        return found / capital[0]

    counts = start.config.discount ** (np.arange(n_periods) / 2)
    if not _find_fixed_point(saved, capital / capital[0], counts):
        warnings.warn("no economy was found in which households foresee these rates", stacklevel=2)
        utility[:] = np.nan
    return Audit(start.gain(weights @ surprised), start.gain(weights @ utility), plans)


def lifetime_utility(start: Start, plans: Floats) -> Floats:
    """The discounted mean utility that these plans hold in store, by first skill and assets."""
    utilities = utility_of(plans[:, 0], 1 - start.config.risk_aversion)
    return lifetime_mean(start.params, utilities, plans[:, 1])


def lifetime_mean(p: Params, flows: Floats, savings: Floats) -> Floats:
    """The discounted mean of `flows` for households who save so, by first skill and assets.

    Both have shape (periods, skills, assets), and the last period lasts for ever.
    """
    value = flows[-1]
    for flow, saved in zip(flows[::-1], savings[::-1], strict=True):
        expected = zip(saved, p.transition @ value, strict=True)
        later = [np.interp(own, p.assets, values) for own, values in expected]
        value = (1 - p.discount) * flow + p.discount * np.array(later)
    return value


def _find_fixed_point(function: Any, guess: Floats, counts: Floats) -> bool:
    """Damped iteration with Anderson's (1965) mixing. Its last call is at the answer."""
    guesses: list[Floats] = []
    gaps: list[Floats] = []
    best, damping = (np.inf, guess), _DAMPING
    for _ in range(_MAX_ROUNDS):
        gap = function(guess) - guess
        if (error := np.abs(gap * counts).max()) < _TOLERANCE:
            return True
        if not error < 10 * best[0]:  # it has gone astray, so go back and tread more lightly
            guesses, gaps, guess, damping = [], [], best[1], damping / 2
            continue
        best = min(best, (error, guess), key=lambda pair: pair[0])
        guesses, gaps = [*guesses[-_MEMORY:], guess], [*gaps[-_MEMORY:], gap]
        moves, changes = np.diff(guesses, axis=0), np.diff(gaps, axis=0)
        mix = np.linalg.lstsq((changes * counts).T, gap * counts)[0]
        guess = np.maximum(guess + damping * gap - mix @ (moves + damping * changes), guess / 2)
    function(best[1])
    return best[0] < 1e3 * _TOLERANCE


@kernel
def _foresee(
    params: tuple,
    rates: Floats,
    households: Floats,
    earnings: Floats,
    prices: NDArray[Any],
    plans: Floats,
    capital: Floats,
    utility: Floats,
) -> None:
    """Replace `capital` with what households save who foresee it."""
    p, last = Params(*params), len(rates) - 1
    for t in range(last, -1, -1):
        market.clear(p, rates[t], capital[t], earnings[t], prices[t])
        rules.plan(
            p, households, earnings[t, NET], prices[t].payoff, prices[min(t + 1, last)].payoff
        )
        _copy(households[CONSUMPTION], plans[t, 0])
        _copy(households[SAVINGS], plans[t, 1])
    for t in range(last + 1):
        capital[t] = rules.mean_assets(p, households[MASS])
        utility[t] = rules.mean_utility(p, households[MASS], plans[t, 0])
        _copy(plans[t, 1], households[SAVINGS])
        rules.move(p, households)


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for s in range(source.shape[0]):
        for i in range(source.shape[1]):
            target[s, i] = source[s, i]
