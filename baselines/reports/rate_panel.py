"""What each planner sets: a bracket tax as steps against income, and other instruments by name."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.drawing import by_series, column
from baselines.reports.groups import split_by
from baselines.reports.names import Comparison, with_rates_shown
from baselines.reports.page import Panel, Rows
from baselines.reports.profiles import profiles, values_of
from econ_env.core.numbers import written_out
from econ_env.economics.brackets import Floats, bracket_labels
from econ_env.economics.saez import bracket_parts
from econ_env.evaluation.ladder import FREE_MARKET

FEW_PEOPLE = 20  # in a bracket, below which its best rate is mostly chance
_MOST_AXES, _MOST_TICKS = 4, 10
_N_POINTS = 150  # of a curve of average rates, shared between the brackets
_NARROWEST = 0.05  # a bracket's share of the axis, below which the scale is logarithmic
_LINEAR_REACH, _LOG_REACH = 1.25, 2  # where the axis ends, in last cutoffs
_TICK_GAP, _LETTER_WIDTH = 0.04, 0.02  # as shares of the axis


def rate_panel(comparison: Comparison) -> Panel:
    untaxed = next(row for row in comparison["ladder"] if row["name"] == FREE_MARKET)
    cutoffs = comparison.get("bracket_cutoffs", [])
    people = dict(zip(cutoffs, untaxed.get("people_by_bracket", ()), strict=False))
    rows = [
        {"kind": kind, "series": row["name"], **point}
        for kind, row in with_rates_shown(comparison)
        for point in _points(row, comparison, people)
    ]
    caption = f"Mean {'rates' if cutoffs else 'settings'}." + drawing.note_on_bands(rows)
    if not cutoffs:
        draw = partial(_draw_instruments, by_range(comparison["instruments"]))
        return Panel("rates", "Instruments", caption + " Each is in its own units.", rows, draw)
    if people:
        caption += " Each is over the episodes where someone's untaxed income reaches the bracket."
    counts = zip(bracket_labels(cutoffs), people.values(), strict=False)
    if few := [label for label, n in counts if n < FEW_PEOPLE]:
        caption += (
            f" Hatched brackets hold few people, under {FEW_PEOPLE} with no tax, so their best "
            f"rates are mostly sampling noise: {', '.join(few[:8])}{', ...' * (len(few) > 8)}. Use "
            "more workers or fewer brackets."
        )
    draw = partial(_draw_taxes, cutoffs, people)
    return Panel("rates", "Marginal rates against income", caption, rows, draw)


def average_rate_panels(comparison: Comparison) -> list[Panel]:
    """The tax as a share of income, unless there are no brackets for it to differ between."""
    shown, shared = with_rates_shown(comparison), comparison.get("bracket_cutoffs", [])
    edges = sorted({edge for _, row in shown for edge in row.get("bracket_cutoffs", shared)})
    if len(edges) < 2:
        return []
    n_steps = max(2, _N_POINTS // len(edges))
    spans = pairwise([*edges, _axis_end(edges)])
    incomes = np.hstack([np.linspace(*span, n_steps + 1)[1:] for span in spans])
    rows = []
    for kind, row in shown:
        averages = _average_rates(incomes, row.get("bracket_cutoffs", shared), row["rates"])
        rows += [
            {"kind": kind, "series": row["name"], "income": income, "value": value}
            for income, value in zip(incomes.tolist(), averages, strict=True)
        ]
    caption = "The tax under the mean marginal rates, as a share of income, before any rebate."
    draw = partial(_draw_average_rates, edges)
    return [Panel("average-rates", "Average rates against income", caption, rows, draw)]


def _average_rates(
    incomes: Floats, cutoffs: Sequence[float], rates: Sequence[float | None]
) -> list[float | None]:
    """An income has None if it reaches a bracket without a rate."""
    parts = bracket_parts(incomes, np.array(cutoffs))
    marginal = np.array(rates[: len(cutoffs)], dtype=float)
    taxes = np.where(parts > 0, parts * marginal, 0).sum(axis=1)
    return np.ma.masked_invalid(taxes / incomes).tolist()


def _draw_average_rates(cutoffs: Sequence[float], figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    _income_axis(axes, cutoffs)
    handles = profiles(axes, rows, "income", marked=False)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    drawing.percent_axis(axes, "average rate")
    drawing.legend(figure, handles, n_columns=4)


def by_range(instruments: Sequence[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """The instruments that can share an axis: those of one range, or else of a similar size."""
    groups = split_by(instruments, lambda each: (each["low"], each["high"]))
    if len(groups) <= _MOST_AXES:
        return list(groups.values())
    ranked = sorted(instruments, key=lambda each: max(-each["low"], each["high"]))
    gaps = np.diff(np.log([max(-each["low"], each["high"]) for each in ranked]))
    cuts = sorted(gaps.argsort(kind="stable")[1 - _MOST_AXES :] + 1)
    return [ranked[i:j] for i, j in zip([0, *cuts], [*cuts, len(ranked)], strict=True)]


def _points(row: Mapping[str, Any], comparison: Comparison, people: Mapping[float, float]) -> Rows:
    """A row has brackets of its own if it is a status quo whose thresholds the reform moves."""
    shared = comparison.get("bracket_cutoffs", [])
    cutoffs = row.get("bracket_cutoffs", shared)
    places = [
        {"bracket": label, "people": people.get(cutoff) if cutoffs == shared else None}
        | {"income_from": cutoff}
        for label, cutoff in zip(bracket_labels(cutoffs) if cutoffs else [], cutoffs, strict=True)
    ]
    places += [{"bracket": each["label"]} for each in comparison["instruments"][len(shared) :]]
    return [place | value for place, value in zip(places, values_of(row, "rates"), strict=True)]


def _draw_taxes(
    cutoffs: Sequence[float], people: Mapping[float, float], figure: Any, rows: Rows
) -> None:
    """Steps, and beside them any rate that belongs to no bracket, such as that on capital."""
    steps, others = ([r for r in rows if ("income_from" in r) == k] for k in (True, False))
    shape = {"ncols": 2, "width_ratios": [8, 1], "sharey": True} if others else {}
    axes, *beside = figure.subplots(squeeze=False, **shape)[0]
    end = _income_axis(axes, sorted({*cutoffs, *column(steps, "income_from")}))
    corners = [
        row | {"income": edge}
        for points in by_series(steps).values()
        for row, top in zip(points, [*column(points, "income_from")[1:], end], strict=True)
        for edge in (row["income_from"], top)
    ]
    handles = profiles(axes, corners, "income", marked=False)
    hatching = {"facecolor": "none", "edgecolor": "#d4d4d4", "hatch": "///", "lw": 0, "zorder": 0}
    for low, high in zip(cutoffs, [*cutoffs[1:], end], strict=True):
        if people.get(low, FEW_PEOPLE) < FEW_PEOPLE:
            handles[f"under {FEW_PEOPLE} people"] = axes.axvspan(low, high, **hatching)
    for side in beside:
        _draw_levels(side, others)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    drawing.percent_axis(axes, "marginal rate")
    drawing.legend(figure, handles, n_columns=4)


def _needs_log_scale(cutoffs: Sequence[float]) -> bool:
    """Whether the first of several brackets would hardly show on a linear axis."""
    return cutoffs[1] < min(_NARROWEST * _LINEAR_REACH * cutoffs[-1], np.diff(cutoffs).max() / 3)


def _axis_end(cutoffs: Sequence[float]) -> float:
    """The income at which the last of several brackets is cut off."""
    return cutoffs[-1] * (_LOG_REACH if _needs_log_scale(cutoffs) else _LINEAR_REACH)


def _income_axis(axes: Any, cutoffs: Sequence[float]) -> float:
    """Scale the axis so that every bracket shows, and return where the last one is cut off."""
    if len(cutoffs) == 1:
        axes.set(xlim=(0, 1), xticks=[], xlabel="every income")
        return 1.0
    end, label = _axis_end(cutoffs), "income, in coin per period"
    if _needs_log_scale(cutoffs):
        label += ", on a log scale"
        axes.set_xscale("symlog", linthresh=cutoffs[1], linscale=0.3)
    axes.set(xlim=(0, end), xlabel=label)
    if len(cutoffs) <= _MOST_TICKS:
        *places, last = axes.xaxis.get_transform().transform(np.array([*cutoffs, end]))
        is_clear = np.diff([*places, np.inf]) > _TICK_GAP * last
        texts = [f"{each:,.0f}" if each >= 100 else written_out(each, 3) for each in cutoffs]
        is_tight = min(np.diff(places)) < _LETTER_WIDTH * max(map(len, texts)) * last
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        axes.set_xticks(np.compress(is_clear, cutoffs), np.compress(is_clear, texts), **slant)
        axes.set_xticks([], minor=True)
    return end


def _draw_instruments(groups: Sequence[Sequence[Any]], figure: Any, rows: Rows) -> None:
    widths = [len(group) for group in groups]
    parts = figure.subplots(ncols=len(groups), width_ratios=widths, squeeze=False)[0]
    for axes, group in zip(parts, groups, strict=True):
        labels = {each["label"] for each in group}
        handles = _draw_levels(axes, [row for row in rows if row["bracket"] in labels])
        low, high = min(each["low"] for each in group), max(each["high"] for each in group)
        axes.set_ylim(low - 0.02 * (high - low), high + 0.02 * (high - low))
    drawing.legend(figure, handles, n_columns=4)


def _draw_levels(axes: Any, rows: Rows) -> dict[str, Any]:
    """A short level line for each instrument, not joined to the next."""
    labels = list(dict.fromkeys(column(rows, "bracket")))
    ends = [
        row | {"x": labels.index(row["bracket"]) + offset} | blank
        for row in rows
        for offset, blank in ((-0.4, {}), (0.4, {}), (0.5, {"value": None, "low": None}))
    ]
    handles = profiles(axes, ends, "x", marked=False)
    axes.set_xticks(range(len(labels)), labels, rotation=45 * (len(labels) > 3))
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return handles
