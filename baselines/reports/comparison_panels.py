"""The panels that set planners beside the ladder. Each is tidy rows and a function to draw them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.drawing import GREY, by_series, column
from baselines.reports.page import COLORS, Panel, Rows
from baselines.reports.world_panels import worker_panels
from econ_env.evaluation.ladder import (
    BEST_FIXED,
    BEST_FLAT,
    BEST_SCHEDULE,
    FREE_MARKET,
    OPTIMUM,
    STATUS_QUO,
    UNTRAINED,
)

Comparison = Mapping[str, Any]

FEW_PEOPLE = 20  # in a bracket, below which its best rate is mostly chance
_MAX_LISTED = 10  # brackets, beyond which rates are drawn against income
_BEST = {"color": "black", "linestyle": "--", "marker": "s"}
_RIVAL_STYLES = {
    OPTIMUM: _BEST,
    BEST_FIXED: _BEST,
    STATUS_QUO: {"color": "#8c510a", "linestyle": "-.", "marker": "D"},
    "Saez": {"color": GREY, "linestyle": ":", "marker": "^"},
    BEST_FLAT: {"color": "#b0b0b0", "linestyle": "-"},
    BEST_SCHEDULE: {"color": "#5e3c99", "linestyle": ":", "marker": "v"},
    FREE_MARKET: {"color": "black", "linewidth": 0.6},
}
_OTHER_STYLES = [_RIVAL_STYLES[name] for name in (STATUS_QUO, "Saez", OPTIMUM)]


def comparison_panels(comparison: Comparison) -> list[Panel]:
    panels = [_rates(comparison), _frontier(comparison), *_gains(comparison), *_charts(comparison)]
    for i, planner in enumerate(planners := comparison["planners"], start=1):
        panels += worker_panels(comparison, planner, f"-{i}" if len(planners) > 1 else "")
    return panels


def rate_units(comparison: Comparison) -> tuple[list[float], str]:
    """What each instrument is divided by to be drawn as a percentage, and the name of that."""
    instruments = comparison["instruments"]
    if "bracket_cutoffs" in comparison:
        return [1.0] * len(instruments), "marginal rate"
    return [max(-each["low"], each["high"]) for each in instruments], "share of its largest value"


def _rates(comparison: Comparison) -> Panel:
    labels = [each["label"] for each in comparison["instruments"]]
    cutoffs, (units, y_label) = comparison.get("bracket_cutoffs", ()), rate_units(comparison)
    untaxed = next(row for row in comparison["ladder"] if row["name"] == FREE_MARKET)
    counts = untaxed.get("people_by_bracket") or [None] * len(labels)
    rows = [
        {"kind": kind, "series": row["name"], "bracket": label, "people": people, **values}
        | ({"income_from": cutoffs[k]} if len(cutoffs) == len(labels) else {})
        for kind, row in _compared(comparison)
        if (kind, row["name"]) != ("ladder", BEST_FLAT)  # means over other episodes would bend it
        for k, (label, people, values) in enumerate(
            zip(labels, counts, _values(row, "rates", units), strict=True)
        )
    ]
    caption = "Mean rates." + drawing.note_on_bands(rows)
    if any(counts):
        caption += " Each is over the episodes where someone's untaxed income reaches the bracket."
    if few := [k for k, n in zip(labels, counts, strict=True) if n is not None and n < FEW_PEOPLE]:
        caption += (
            f" Hatched brackets hold few people, under {FEW_PEOPLE} with no tax, so their best "
            f"rates are mostly sampling noise: {', '.join(few[:8])}{', ...' * (len(few) > 8)}. Use "
            "more workers or fewer brackets."
        )
    x_label = "income bracket, in coin per period" if cutoffs else "instrument"
    draw = partial(_draw_rates, x_label, y_label)
    if len(cutoffs) == len(labels) > _MAX_LISTED:
        return Panel("rates", "Marginal rates against income", caption, rows, _draw_rate_curve)
    return Panel("rates", "Rates by bracket" if cutoffs else "Instruments", caption, rows, draw)


def _draw_rates(x_label: str, y_label: str, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    handles = _profiles(axes, rows, "bracket")
    brackets = next(iter(by_series(rows).values()), [])
    handles |= _hatch_thin(axes, brackets, np.arange(len(brackets) + 1) - 0.5)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    axes.tick_params(axis="x", labelrotation=30 * (len(brackets) > 3))
    axes.set_xlabel(x_label)
    drawing.percent_axis(axes, y_label)
    drawing.legend(figure, handles, n_columns=4)


def _draw_rate_curve(figure: Any, rows: Rows) -> None:
    """Steps on a log scale, where the first and the last bracket are cut to a neighbour's width."""
    axes, series = figure.subplots(), by_series(rows)
    inner = column(brackets := next(iter(series.values())), "income_from")[1:]
    edges = [inner[0] ** 2 / inner[1], *inner, inner[-1] ** 2 / inner[-2]]
    corners = [
        row | {"income": edge}
        for points in series.values()
        for k, row in enumerate(points)
        for edge in edges[k : k + 2]
    ]
    handles = _profiles(axes, corners, "income", marked=False) | _hatch_thin(axes, brackets, edges)
    axes.set(xscale="log", xlim=(edges[0], edges[-1]), xlabel="income, in coin per period")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    drawing.percent_axis(axes, "marginal rate")
    drawing.legend(figure, handles, n_columns=4)


def _hatch_thin(axes: Any, brackets: Rows, edges: Any) -> dict[str, Any]:
    style = {"facecolor": "none", "edgecolor": "#d4d4d4", "hatch": "///", "lw": 0, "zorder": 0}
    return {
        f"under {FEW_PEOPLE} people": axes.axvspan(edges[k], edges[k + 1], **style)
        for k, row in enumerate(brackets)
        if row["people"] is not None and row["people"] < FEW_PEOPLE
    }


def _frontier(comparison: Comparison) -> Panel:
    rows = [
        {"kind": kind, "series": row["name"]} | {k: row[k] for k in ("productivity", "equality")}
        for kind in ("planners", "ladder")
        for row in comparison[kind]
        if None not in (row["equality"], row["productivity"])
    ]
    caption = "Taxes buy equality with productivity. Up and to the right is better."
    return Panel("frontier", "Equality against productivity", caption, rows, _draw_frontier)


def _draw_frontier(figure: Any, rows: Rows) -> None:
    axes, points = figure.subplots(), {}
    colors, markers = cycle(COLORS), cycle("XvDP^s*h<>dp")
    for row in rows:
        style: dict[str, Any] = {"color": GREY, "markersize": 7, "markerfacecolor": "none"}
        if row["kind"] == "planners":
            style = {
                "color": next(colors),
                "marker": "o",
                "markersize": 10,
                "alpha": 0.5,
                "zorder": 1,
            }
        else:
            style["marker"] = next(markers)
        point = row["productivity"], row["equality"]
        (points[row["series"]],) = axes.plot(*point, linestyle="", **style)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="productivity, in coin", ylabel="equality, from 0 to 1")
    drawing.legend(figure, points)


def _gains(comparison: Comparison) -> Iterator[Panel]:
    rows = [
        {"kind": kind, "series": row["name"], "skill_group": str(group), **values}
        for kind, row in _compared(comparison)
        for group, values in enumerate(_values(row, "gains_by_skill"), start=1)
    ]
    caption = "The change in utility against no tax." + drawing.note_on_bands(rows)
    labels = (
        "tenth of the workers, from the least skilled",
        "utility gained, % of mean untaxed income",
    )
    if rows:
        draw = partial(_draw_chart, "skill_group", *labels, percent=True)
        yield Panel("gains", "Who gains and loses", caption, rows, draw)


def _charts(comparison: Comparison) -> Iterator[Panel]:
    """The panels that the economy describes itself, in the "charts" of each row."""
    compared = _compared(comparison, with_untaxed=True)
    charts = {name: chart for _, row in compared for name, chart in row.get("charts", {}).items()}
    for name, chart in charts.items():
        rows = [
            {"kind": kind, "series": row["name"], "x": x, **values}
            for kind, row in compared
            if (own := row.get("charts", {}).get(name))
            for x, values in zip(own["x"], _values(own, "y"), strict=True)
        ]
        draw = partial(_draw_chart, "x", chart.get("x_label", ""), chart.get("y_label", name))
        slug = re.sub(r"\W+", "-", name)
        yield Panel(
            slug,
            chart.get("title", name),
            chart.get("caption", "") + drawing.note_on_bands(rows),
            rows,
            draw,
        )


def _draw_chart(
    x: str, x_label: str, y_label: str, figure: Any, rows: Rows, percent: bool = False
) -> None:
    axes = figure.subplots()
    handles = _profiles(axes, rows, x, marked=len({row[x] for row in rows}) <= 2 * _MAX_LISTED)
    if axes.get_ylim()[0] < 0 < axes.get_ylim()[1]:
        axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel=x_label, ylabel=y_label)
    if percent:
        drawing.percent_axis(axes, y_label)
    drawing.legend(figure, handles, n_columns=4)


def _compared(comparison: Comparison, with_untaxed: bool = False) -> list[tuple[str, Any]]:
    """The planners, and the rivals that are worth a line."""
    names = [row["name"] for row in comparison["ladder"]]
    hidden = ["Random", *[FREE_MARKET] * (not with_untaxed), *["US federal"] * ("Saez" in names)]
    hidden += [name for name in names if name.startswith(UNTRAINED)]
    rivals = [row for row in comparison["ladder"] if row["rates"] and row["name"] not in hidden]
    return [("planners", row) for row in comparison["planners"]] + [
        ("ladder", r) for r in rivals[::-1]
    ]


def _values(row: Mapping[str, Any], key: str, units: Sequence[float] | None = None) -> Rows:
    """A row's list of values, each with its interval over seeds where it has one."""
    values = row.get(key) or []
    bands = row.get(f"{key}_intervals") or [None] * len(values)
    scaled = zip(values, bands, units or [1] * len(values), strict=True)
    return [
        {"value": value and value / unit}
        | ({"low": band[0] / unit, "high": band[1] / unit} if band else {})
        for value, band, unit in scaled
    ]


def _profiles(axes: Any, rows: Rows, x: str, marked: bool = True) -> dict[str, Any]:
    """One line per planner over column `x`, with ours in colour. Returns them for a legend."""
    lines, colors, others = {}, cycle(COLORS), cycle(_OTHER_STYLES)
    for kind in ("planners", "ladder"):
        for name, points in by_series(rows, kind).items():
            if kind == "ladder":
                style: Any = _RIVAL_STYLES.get(name) or next(others)
            else:
                style = {"marker": "o", "linewidth": 2.2, "zorder": 3, "color": next(colors)}
            xs, size = column(points, x), 4 if marked else 0
            (lines[name],) = axes.plot(xs, column(points, "value"), markersize=size, **style)
            if kind == "planners":
                drawing.band(axes, xs, points, style["color"])
    return lines
