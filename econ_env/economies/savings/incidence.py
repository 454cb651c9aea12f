"""A planner's two scores, what becomes of capital and wealth under it, and who gains."""

from typing import Any

import numpy as np

from econ_env.adapters.registry import Replay
from econ_env.economics.brackets import Floats
from econ_env.economies.savings.audit import audit, lifetime_utility
from econ_env.economies.savings.paths import Start, fine_start
from econ_env.economies.savings.state import CONSUMPTION, MASS, SAVINGS

_MAX_AUDITED, _MAX_DRAWN, _N_GROUPS = 10, 200, 10
_CAPTION = (
    "A gain is in equivalent consumption: 10% is as good as a tenth more for all, net of the cost "
    "of work, for ever. It is worked out on finer skill levels than the env's. "
    "The episode's last rates are held for ever. Surprised households take each "
    "period's rates as lasting, as in the env, and the others foresee all rates and prices. "
    "Foresight helps under any rates, so compare within a column: a planner who leads only in the "
    f"first lives on surprise. Where episodes differ, the first {_MAX_AUDITED} are audited."
)


def incidence(rates: Floats, replay: Replay) -> dict[str, Any]:
    names = ("capital", "wealth_gini", "interest_rate", "productivity")
    totals = np.zeros((rates.shape[1] + 1, len(names)))
    for period, economy in replay(rates):
        totals[period] += [economy.outcome[name].sum() / len(rates) for name in names]
    capital, gini, interest, _ = totals.T
    paths, counts = np.unique(rates[:_MAX_AUDITED], axis=0, return_counts=True)
    audited = [_audited(fine_start(economy.config), path) for path in paths]
    gains, by_skill, by_wealth = (
        100 * np.average(part, axis=0, weights=counts) for part in zip(*audited, strict=True)
    )
    surprised, foreseen = _plain(gains)
    return {
        "figures": {
            "gain if surprised, %": surprised,
            "gain if foreseen, %": foreseen,
            "last capital over first, %": 100 * capital[-1] / capital[0],
            "last interest rate, %": 100 * interest[-1],
            "last wealth Gini": gini[-1],
        },
        "figures_caption": _CAPTION,
        "charts": {
            "capital-rate": _over_time(
                "The tax on capital income", "rate, %", 100 * rates[..., -1].mean(axis=0)
            ),
            "capital": _over_time(
                "Capital", "% of untaxed capital", 100 * capital[1:] / capital[0]
            ),
            "wealth": _over_time("The inequality of wealth", "Gini index, from 0 to 1", gini[1:]),
            "gains": _who_gains("skill", "tenth of households by skill at the start", by_skill),
            "gains-by-wealth": _who_gains(
                "wealth", "tenth of households by wealth at the start", by_wealth
            ),
        },
    }


def _audited(start: Start, rates: Floats) -> tuple[Any, Floats, Floats]:
    """The two gains, and the foreseen one by first tenth of skill and of wealth."""
    found, first = audit(start, rates), start.replica.households[0]
    steady = np.broadcast_to(first[[CONSUMPTION, SAVINGS]], found.plans.shape)
    taxed, untaxed = (
        first[MASS] * lifetime_utility(start, plans) for plans in (found.plans, steady)
    )
    taxed = taxed + 0 * found.foreseen  # NaN with it

    def by_tenth(axis: int) -> Floats:
        mass, *sums = (np.append(0, x.sum(axis).cumsum()) for x in (first[MASS], taxed, untaxed))
        edges = np.linspace(0, 1, _N_GROUPS + 1)
        return start.gain(*(np.diff(np.interp(edges, mass, each)) * _N_GROUPS for each in sums))

    return found[:2], by_tenth(1), by_tenth(0)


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


def _who_gains(by: str, x_label: str, gains: Floats) -> dict[str, Any]:
    return {
        "title": f"Who gains, by {by}",
        "caption": "Over a lifetime, against no tax, with households who foresee the rates.",
        "x_label": x_label,
        "y_label": "gain in equivalent consumption, %",
        "x": [str(group) for group in range(1, len(gains) + 1)],
        "y": _plain(gains),
    }


def _plain(values: Floats) -> list[float | None]:
    return np.ma.masked_invalid(values).tolist()
