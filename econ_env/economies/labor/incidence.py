"""Whom a planner's rates reach in the labor economy, and who gains and loses by them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from econ_env.adapters.registry import Replay
from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economics.distribution import group_means
from econ_env.economics.inequality import inequality
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.revenue import revenue_figures
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.labor.state import WorkerArrays
from econ_env.economies.labor.status_quo import levied, status_quo_rates

_ROUNDING = 1e-9  # of mean income
_CAPTION = (
    "Means over periods. Revenue is the tax collected, less subsidies, before any rebate. After "
    "tax means after the rebate too."
)
HEADLINE = {
    "name": "gain over the status quo",
    "caption": (
        "The gain is the rise in welfare, in a period, over that of the status quo with workers "
        "who play their best."
    ),
}


class _Period(NamedTuple):
    """One period of a batch of episodes, as the same workers live it under three taxes."""

    number: int  # 0 before the first
    rates: Floats  # the planner's, (episodes, brackets)
    taxed: WorkerArrays
    untaxed: WorkerArrays
    today: WorkerArrays  # under the status quo, or with no tax where there is none


def incidence(rates: Floats, replay: Replay) -> dict[str, Any]:
    """What these rates do to revenue and to each group of workers, as means over all periods.

    A rate counts only where someone's untaxed income reaches its bracket: elsewhere it is
    arbitrary, and a bracket that is never reached has None. Winners and losers are counted against
    the status quo, or against no tax where there is none.
    """
    config: LaborConfig = next(replay(np.zeros_like(rates)))[1].config
    cutoffs = np.array(config.bracket_cutoffs)
    figures, groups, reached, people = [], [], [], []
    for period in _periods(rates, replay, config):
        taxed = period.taxed
        if period.number == 0:
            by_skill = taxed.potential.argsort(kind="stable")  # comparable between types
            unit = np.maximum(taxed.income.mean(axis=1)[:, None], 1e-300)
            reached.append(taxed.income.max(axis=1)[:, None] > cutoffs)
            people.append(np.histogram(taxed.income, [*cutoffs, np.inf])[0])
            continue
        found = reform_figures(taxed.income, taxed.tax, taxed.coin)
        found["below_zero"] = (taxed.coin < -_ROUNDING * unit).mean(axis=1)
        if config.status_quo is not None:
            found |= revenue_figures(period.today, taxed, cutoffs, period.rates)
        figures.append({name: values.sum() for name, values in found.items()})
        groups.append(_group_totals(period, by_skill, unit))
    n_periods = rates.shape[0] * rates.shape[1]
    reform, by_group = _means(figures, n_periods), _means(groups, n_periods)
    deciles = {name: by_group[name] for name in ("gains", "winners", "losers")}
    gain_shares = [
        gain / coin if coin > 0 else None
        for gain, coin in zip(by_group["gains"], by_group["coin"], strict=True)
    ]
    described = {
        "rates": np.ma.array(rates.mean(axis=1), mask=~np.vstack(reached)).mean(axis=0).tolist(),
        "people_by_bracket": (np.sum(people, axis=0) / len(rates)).tolist(),
        "gains_by_skill": by_group["gains_by_skill"],
        "deciles": deciles,
        "gain_shares": gain_shares,
        "reform": reform,
        "figures": for_tables(reform),
        "figures_caption": _CAPTION,
        "charts": {},
    }
    if config.status_quo_tax is not None:
        today = levied(config.status_quo_tax, replay(np.zeros_like(rates)))
        gains = _mean_welfare(replay(rates)) - _mean_welfare(today)
        described["headline"] = HEADLINE | {"by_episode": gains.tolist()}
        described["charts"] = _charts(deciles["gains"], gain_shares)
    return described


def _mean_welfare(play: Iterator[tuple[int, LaborEconomy]]) -> Floats:
    """Each episode's welfare, as a mean over its periods."""
    batches: list[list[Floats]] = []
    for period, economy in play:
        if period == 0:
            batches.append([])
        else:
            batches[-1].append(economy.outcome["welfare"].copy())
    return np.hstack([np.mean(periods, axis=0) for periods in batches])


def _periods(rates: Floats, replay: Replay, config: LaborConfig) -> Iterator[_Period]:
    """Play the episodes under the three taxes side by side, batch by batch."""
    no_tax = np.zeros_like(rates)
    plays = [replay(rates), replay(no_tax)]
    if (own_rates := status_quo_rates(config)) is not None:
        plays.append(replay(no_tax + own_rates))
    elif config.status_quo_tax is not None:
        plays.append(levied(config.status_quo_tax, replay(no_tax)))
    batch = slice(0, 0)
    for (number, taxed), *others in zip(*plays, strict=True):
        if number == 0:
            batch = slice(batch.stop, batch.stop + taxed.n_envs)
        untaxed, today = others[0][1], others[-1][1]
        in_force = rates[batch, number - 1] if number else no_tax[batch, 0]
        yield _Period(number, in_force, taxed.workers, untaxed.workers, today.workers)


def _group_totals(period: _Period, by_skill: Indices, unit: Floats) -> dict[str, Floats]:
    """The means of each tenth of the workers, summed over the episodes.

    Gains against no tax go `by_skill`, in each episode's `unit`. All else goes by today's income.
    """
    taxed, today = period.taxed, period.today
    by_income = np.lexsort((today.potential, today.income))  # and by skill among equal incomes
    gains_over_no_tax = (taxed.utility - period.untaxed.utility) / unit
    gains = np.take_along_axis(taxed.utility - today.utility, by_income, axis=1)
    ranked = {
        "gains_by_skill": np.take_along_axis(gains_over_no_tax, by_skill, axis=1),
        "gains": gains,
        "winners": gains > _ROUNDING * unit,
        "losers": gains < -_ROUNDING * unit,
        "coin": np.take_along_axis(today.coin, by_income, axis=1),
    }
    return {name: np.array(group_means(values.sum(axis=0))) for name, values in ranked.items()}


def _means(totals: list[dict[str, Floats]], n_periods: int) -> dict[str, Any]:
    """Add up the totals under each name, and return their means over `n_periods` as plain data."""
    sums = {name: np.sum([each[name] for each in totals], axis=0) for name in totals[0]}
    return {name: (total / n_periods).tolist() for name, total in sums.items()}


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


def _charts(gains: list[float], gain_shares: list[float | None]) -> dict[str, Any]:
    tenths = {
        "x_label": "tenth of the workers, by income under the status quo",
        "x": [str(tenth) for tenth in range(1, len(gains) + 1)],
    }
    in_coin = {
        "title": "The reform against the status quo",
        "caption": "The mean change in utility, which counts the cost of work.",
        "y_label": "utility gained, in coin per period",
        "y": gains,
    }
    in_percent = {
        "title": "The reform, as a share of income",
        "caption": "Each tenth's gain over its income after tax and rebate under the status quo.",
        "y_label": "utility gained, % of income",
        "y": [None if share is None else 100 * share for share in gain_shares],
    }
    return {"reform": tenths | in_coin, "reform-shares": tenths | in_percent}
