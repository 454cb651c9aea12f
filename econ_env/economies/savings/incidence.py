"""A planner's two scores, what becomes of capital and wealth under it, and who gains."""

import itertools
import math
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.registry import Replay
from econ_env.economics.brackets import Floats
from econ_env.economies.savings.audit import audit, lifetime_mean, lifetime_utility
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.economy import SavingsEconomy
from econ_env.economies.savings.paths import Start, fine_start
from econ_env.economies.savings.state import CONSUMPTION, MASS, SAVINGS

_MAX_AUDITED, _MAX_DRAWN, _N_GROUPS = 10, 200, 10
_FORESEEN = "gain if foreseen, %"
_LADDER_CAPTION = (
    "Planners are ranked by their gain over {start} when households foresee all rates and prices. "
    "A gain of 10% is as good as a tenth more consumption for all, for ever. The return is what "
    "the env rewards, with surprised households on its few skill levels. Equality and "
    "productivity are means over the periods, without a discount."
)
_FIGURES_CAPTION = (
    "Gains are over {start}, as shares of consumption, and are worked out on finer skill levels "
    "than the env's. The episode's last rates are held for ever. Surprised households take each "
    "period's rates as lasting, as in the env, and the others foresee all rates and prices. "
    "Compare within a column: a planner who leads only in the first lives on surprise. {audited}"
)
_AUDITED_OF_ONE = f"Where episodes differ, the first {_MAX_AUDITED} are audited."
_AUDITED_OF_DRAWN = (
    "Figures are means over the episodes, each in the economy that it drew. The first episodes of "
    "each economy are audited, and stand for its others."
)


class _Gains(NamedTuple):
    """In percent of consumption. All but the first are with foresight, and NaN if that failed."""

    surprised: float
    foreseen: float
    net: float  # in percent of consumption net of the cost of work, as the env's reward is
    by_skill: Floats  # for each tenth of the households, as they are at the start
    by_wealth: Floats


def incidence(rates: Floats, replay: Replay) -> dict[str, Any]:
    """The audited gains of these rates, and the paths of capital and wealth in the env."""
    config, drawn, (capital, gini, interest) = _replayed(rates, replay)
    by_episode = _gains_by_episode(config, drawn, rates)
    mean = _Gains(*(np.mean(part, axis=0) for part in zip(*by_episode, strict=True)))
    start = "no tax" if config.status_quo is None else "the status quo"
    audited = _AUDITED_OF_ONE if config.n_economies == 1 else _AUDITED_OF_DRAWN
    return {
        "headline": {
            "name": _FORESEEN,
            "caption": _LADDER_CAPTION.format(start=start),
            "by_episode": [_plain(each.foreseen) for each in by_episode],
        },
        "net_gain": _plain(mean.net),
        "figures": {
            "gain if surprised, %": _plain(mean.surprised),
            _FORESEEN: _plain(mean.foreseen),
            "last capital over first, %": 100 * capital[-1],
            "last interest rate, %": 100 * interest[-1],
            "last wealth Gini": gini[-1],
        },
        "figures_caption": _FIGURES_CAPTION.format(start=start, audited=audited),
        "charts": {
            "capital-rate": _over_time(
                "The tax on capital income", "rate, %", 100 * rates[..., -1].mean(axis=0)
            ),
            "capital": _over_time("Capital", f"% of the capital under {start}", 100 * capital[1:]),
            "wealth": _over_time("The inequality of wealth", "Gini index, from 0 to 1", gini[1:]),
            "gains": _who_gains("skill", start, mean.by_skill),
            "gains-by-wealth": _who_gains("wealth", start, mean.by_wealth),
        },
    }


def _replayed(rates: Floats, replay: Replay) -> tuple[SavingsConfig, NDArray[np.int64], Floats]:
    """The env's config, each episode's economy, and three mean paths from period 0 on.

    The paths are of capital over its first value, the Gini index of wealth and the interest rate.
    """
    drawn, totals = [], np.zeros((3, rates.shape[1] + 1))
    for period, played in replay(rates):
        economy = cast(SavingsEconomy, played)
        outcome = economy.outcome
        if period == 0:
            drawn.append(economy.drawn.copy())
            first_capital = outcome["capital"].copy()
        now = outcome["capital"] / first_capital, outcome["wealth_gini"], outcome["interest_rate"]
        totals[:, period] += np.sum(now, axis=1)
    return economy.config, np.hstack(drawn), totals / len(rates)


def _gains_by_episode(
    config: SavingsConfig, drawn: NDArray[np.int64], rates: Floats
) -> list[_Gains]:
    """The gains of the first episodes, or of all if their economies are drawn.

    An audit is slow, so only the first episodes of each economy get one. Its other episodes take
    their gains in turn, which is exact for a planner that leaves nothing to chance.
    """
    economies = config.economies()
    if len(economies) == 1:
        drawn = drawn[:_MAX_AUDITED]
    n_audited = math.ceil(_MAX_AUDITED / len(economies))
    gains: dict[int, _Gains] = {}
    for index in np.unique(drawn):
        episodes, start = np.flatnonzero(drawn == index), fine_start(economies[index])
        paths, path_of_each = np.unique(rates[episodes[:n_audited]], axis=0, return_inverse=True)
        by_path = [_audited(start, path) for path in paths]
        for episode, path_index in zip(episodes.tolist(), itertools.cycle(path_of_each.ravel())):
            gains[episode] = by_path[path_index]
    return [gains[episode] for episode in range(len(drawn))]


def _audited(start: Start, rates: Floats) -> _Gains:
    """Audit one path of rates.

    The audit's gains are shares of net consumption. Each becomes the share of all consumption that
    adds as much to the same households' utility at the margin.
    """
    found, first = audit(start, rates), start.replica.households[0]
    steady_plans = np.broadcast_to(first[[CONSUMPTION, SAVINGS]], found.plans.shape)
    savings = steady_plans[:, 1]
    reformed, steady = (lifetime_utility(start, plans) for plans in (found.plans, steady_plans))
    if np.isnan(found.foreseen):
        reformed[:] = np.nan
    net, gross = (
        lifetime_mean(start.params, np.broadcast_to(margin, savings.shape), savings)
        for margin in start.margins
    )

    def by_tenth(axis: int) -> Floats:
        """`axis` is the one that does not rank the households."""
        share_below = np.append(0, first[MASS].sum(axis).cumsum())

        def means(values: Floats) -> Floats:
            sum_below = np.append(0, (first[MASS] * values).sum(axis).cumsum())
            edges = np.linspace(0, 1, _N_GROUPS + 1)
            return np.diff(np.interp(edges, share_below, sum_below)) * _N_GROUPS

        return 100 * start.gain(means(reformed), means(steady)) * means(net) / means(gross)

    percent = 100 * start.net_share
    gains = percent * found.surprised, percent * found.foreseen, 100 * found.foreseen
    return _Gains(*gains, by_skill=by_tenth(1), by_wealth=by_tenth(0))


def _over_time(title: str, y_label: str, values: Floats) -> dict[str, Any]:
    every = -(-len(values) // _MAX_DRAWN)
    return {
        "title": title,
        "caption": "With households who are surprised.",
        "x_label": "period, in years",
        "y_label": y_label,
        "x": list(range(1, len(values) + 1, every)),
        "y": values[::every].tolist(),
    }


def _who_gains(by: str, start: str, gains: Floats) -> dict[str, Any]:
    return {
        "title": f"Who gains, by {by}",
        "caption": f"Over a lifetime, against {start}, with households who foresee the rates.",
        "x_label": f"tenth of households by {by} at the start",
        "y_label": "gain, % of their consumption",
        "x": [str(group) for group in range(1, len(gains) + 1)],
        "y": [_plain(gain) for gain in gains],
    }


def _plain(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
