"""Whom a planner's rates reach in the labor economy, and who gains and loses by them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_env.adapters.registry import Replay
from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economics.distribution import group_means
from econ_env.economics.inequality import inequality
from econ_env.economies.labor.status_quo import levied, status_quo_rates

_ROUNDING = 1e-9  # of mean income
_BY_GROUP = ("gains_by_skill", "gains", "winners", "losers")
_CAPTION = (
    "Means over periods. Revenue is the tax collected, less subsidies, before any rebate. After "
    "tax means after the rebate too."
)


def incidence(rates: Floats, replay: Replay) -> dict[str, Any]:
    """Means over the periods of all episodes.

    A rate counts only where someone's untaxed income reaches its bracket: elsewhere it is
    arbitrary, and a bracket that is never reached has None. Winners and losers are counted against
    the status quo, or against no tax where there is none.
    """
    untaxed_rates, periods, reached, people = np.zeros_like(rates), [], [], []
    config = next(replay(untaxed_rates))[1].config
    plays = [replay(rates), replay(untaxed_rates)]
    if (own_rates := status_quo_rates(config)) is not None:
        plays.append(replay(untaxed_rates + own_rates))
    elif config.status_quo is not None:
        plays.append(levied(config.status_quo_tax, replay(untaxed_rates)))
    for (period, taxed), *others in zip(*plays, strict=True):
        workers, untaxed, today = taxed.workers, others[0][1].workers, others[-1][1].workers
        if period == 0:
            by_skill = workers.potential.argsort(kind="stable")  # comparable between types
            unit = np.maximum(workers.income.mean(axis=1)[:, None], 1e-300)
            reached.append(workers.income.max(axis=1)[:, None] > config.bracket_cutoffs)
            people.append(np.histogram(workers.income, [*config.bracket_cutoffs, np.inf])[0])
            continue
        gains = np.take_along_axis((workers.utility - untaxed.utility) / unit, by_skill, axis=1)
        changes = np.take_along_axis(workers.utility - today.utility, _by_income(today), axis=1)
        sides = changes > _ROUNDING * unit, changes < -_ROUNDING * unit
        found = reform_figures(workers.income, workers.tax, workers.coin)
        periods.append(
            {name: values.sum() for name, values in found.items()}
            | {
                name: np.array(group_means(values.sum(axis=0)))
                for name, values in zip(_BY_GROUP, (gains, changes, *sides), strict=True)
            }
        )
    n = np.prod(rates.shape[:2])
    means: dict[str, Any] = {
        name: (sum(each[name] for each in periods) / n).tolist() for name in periods[0]
    }
    gains_by_skill, *by_decile = map(means.pop, _BY_GROUP)
    deciles = dict(zip(_BY_GROUP[1:], by_decile, strict=True))
    return {
        "rates": np.ma.array(rates.mean(axis=1), mask=~np.vstack(reached)).mean(axis=0).tolist(),
        "people_by_bracket": (np.sum(people, axis=0) / len(rates)).tolist(),
        "gains_by_skill": gains_by_skill,
        "deciles": deciles,
        "reform": means,
        "figures": for_tables(means),
        "figures_caption": _CAPTION,
        "charts": {} if config.status_quo is None else {"reform": _chart(deciles["gains"])},
    }


def reform_figures(
    income: Floats, tax: Floats, coin: Floats, weights: Any = None
) -> dict[str, Floats]:
    """What a study of a reform reports, from arrays with the people on the last axis."""
    return {
        "revenue": np.average(tax, axis=-1, weights=weights),
        "employment": np.average(income > 0, axis=-1, weights=weights),
        **{f"pretax_{name}": values for name, values in inequality(income, weights).items()},
        **inequality(coin, weights),
    }


def figures_under(
    incomes: Floats, weights: Floats | None, cutoffs: Floats, rates: Floats
) -> dict[str, Floats]:
    """A reform's figures for people with these incomes, whose tax goes back in equal rebates."""
    order = incomes.argsort()  # once, since no tax changes it
    incomes, weights = incomes[order], None if weights is None else weights[order]
    fill_taxes(incomes, cutoffs, rates, tax := np.empty(len(incomes)))
    return reform_figures(incomes, tax, incomes - tax + np.average(tax, weights=weights), weights)


def for_tables(figures: Mapping[str, Any]) -> dict[str, float]:
    """A reform's figures, under their headings in a table."""
    found = {"revenue per worker": figures["revenue"], "employed, %": 100 * figures["employment"]}
    for prefix, when in (("pretax_", "before tax"), ("", "after tax")):
        found[f"Gini {when}"] = figures[f"{prefix}gini"]
        found |= {f"top {n}% {when}, %": 100 * figures[f"{prefix}top_{n}_share"] for n in (1, 10)}
    return {heading: float(value) for heading, value in found.items()}


def _by_income(workers: Any) -> Any:
    """The order from the lowest income up, and by skill among those who earn the same."""
    return np.lexsort((workers.potential, workers.income))


def _chart(gains: list[float]) -> dict[str, Any]:
    return {
        "title": "The reform against the status quo",
        "caption": "The mean change in utility, which counts the cost of work.",
        "x_label": "tenth of the workers, from the lowest income under the status quo",
        "y_label": "utility gained, in coin per period",
        "x": [str(tenth) for tenth in range(1, len(gains) + 1)],
        "y": gains,
    }
