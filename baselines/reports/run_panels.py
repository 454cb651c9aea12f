"""The panels of a run's report. Each is a function to tidy rows, and one that draws them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.drawing import GREY, by_series, column
from baselines.reports.groups import Group
from baselines.reports.ladder_table import is_scored
from baselines.reports.page import COLORS, Panel, Rows
from econ_env.economics.brackets import bracket_labels
from econ_env.evaluation.ladder import BEST_FIXED, OPTIMUM

Standing = Mapping[str, Any]
_RIVAL_STYLES = {
    OPTIMUM: {"color": "black", "linestyle": "--", "marker": "s"},
    BEST_FIXED: {"color": "black", "linestyle": "--", "marker": "s"},
    "Saez": {"color": GREY, "linestyle": ":", "marker": "^"},
    "Best flat": {"color": "#b0b0b0", "linestyle": "-"},
}


def learning(groups: Sequence[Group], selection: Standing) -> Panel:
    metric = "score" if is_scored(selection) else "mean_return"
    rows = [
        {"kind": kind, **row}
        for group in groups
        for kind in (metric, "tax_cap")
        for row in group.curve(kind)
    ]
    note = ",\nunadapted" if selection.get("unadapted") and metric != "score" else ""
    rows += [
        {"kind": "ladder", "series": r["name"] + note, "value": r[metric]}
        for r in selection["ladder"]
    ]
    caption = (
        "The latest planner under the cap of its time, and the ladder with no cap, on the episodes "
        "that choose the best planner. Bands are 95% intervals over seeds."
    )
    title = "Score over time" if metric == "score" else "Return over time"
    return Panel("learning", title, caption, rows, _draw_learning)


def _draw_learning(figure: Any, rows: Rows) -> None:
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    metric = "score" if by_series(rows, "score") else "mean_return"
    lines = drawing.curves(top, by_series(rows, metric))
    drawing.label_levels(top, {k: v[0]["value"] for k, v in by_series(rows, "ladder").items()})
    top.set_ylabel(metric.replace("_", " "))
    drawing.curves(bottom, by_series(rows, "tax_cap"))
    bottom.set_ylim(bottom=-0.08, top=max(1.08, bottom.get_ylim()[1]))
    drawing.percent_axis(bottom, "cap")
    drawing.steps_axis(bottom)
    drawing.legend(figure, lines)


def rates(standing: Standing) -> Panel:
    labels = bracket_labels(standing["bracket_cutoffs"])
    rows = [
        {"kind": kind, "series": row["name"], "bracket": label, "value": rate}
        for kind, row in _compared(standing)
        if (kind, row["name"]) != ("ladder", "Best flat")  # means over other episodes would bend it
        for label, rate in zip(labels, row["rates"], strict=True)
    ]
    caption = (
        "Mean marginal rates. In the labor economy, each is a mean over the episodes in which "
        "someone's untaxed income reaches the bracket."
    )
    return Panel("rates", "Rates by bracket", caption, rows, _draw_rates)


def _draw_rates(figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    _profiles(figure, axes, rows, "bracket")
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    axes.tick_params(axis="x", labelrotation=30)
    axes.set_xlabel("income bracket")
    drawing.percent_axis(axes, "marginal rate")


def rate_history(group: Group, cutoffs: Sequence[float], number: str) -> Panel:
    columns = {label: f"rate_{k}" for k, label in enumerate(bracket_labels(cutoffs))}
    rows = [
        {"series": label, "timesteps": row["timesteps"], "value": row["value"]}
        for label, name in (columns | {"cap": "tax_cap"}).items()
        for row in group.curve(name)
    ]
    caption = f"{group.name}: the mean rate in each bracket, at each evaluation."
    return Panel(f"rate-history{number}", "Rates as the mask opened", caption, rows, _draw_history)


def _draw_history(figure: Any, rows: Rows) -> None:
    from matplotlib import colormaps

    axes, series = figure.subplots(), by_series(rows)
    cap = series.pop("cap")
    shade = axes.fill_between(column(cap, "timesteps"), column(cap, "value"), color="#ececec")
    lines = drawing.curves(
        axes, series, list(colormaps["viridis"](np.linspace(0, 0.92, len(series))))
    )
    drawing.percent_axis(axes, "marginal rate")
    drawing.steps_axis(axes)
    drawing.legend(figure, (lines if len(lines) <= 15 else {}) | {"open": shade}, n_columns=4)


def frontier(standing: Standing) -> Panel:
    rows = [
        {
            "kind": kind,
            "series": r["name"],
            "productivity": r["productivity"],
            "equality": r["equality"],
        }
        for kind in ("planners", "ladder")
        for r in standing[kind]
        if r["equality"] is not None
    ]
    caption = "Taxes buy equality with productivity. Up and to the right is better."
    return Panel("frontier", "Equality against productivity", caption, rows, _draw_frontier)


def _draw_frontier(figure: Any, rows: Rows) -> None:
    axes, points = figure.subplots(), {}
    colors, markers = cycle(COLORS), cycle("XvDP^s")
    for row in rows:
        style: dict[str, Any] = {"color": GREY, "markersize": 7, "markerfacecolor": "none"}
        if row["kind"] == "planners":
            style = {"color": next(colors), "marker": "o", "markersize": 9}
        else:
            style["marker"] = next(markers)
        point = row["productivity"], row["equality"]
        (points[row["series"]],) = axes.plot(*point, linestyle="", **style)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="productivity", ylabel="equality")
    drawing.legend(figure, points)


def gains(standing: Standing) -> Panel:
    rows = [
        {"kind": kind, "series": row["name"], "skill_group": str(group), "value": gain}
        for kind, row in _compared(standing)
        for group, gain in enumerate(row.get("gains_by_skill") or [], start=1)
    ]
    caption = "The change in utility against no tax, as a share of mean untaxed income."
    return Panel("gains", "Who gains and loses", caption, rows, _draw_gains)


def _draw_gains(figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    axes.axhline(0, color="black", linewidth=0.6)
    _profiles(figure, axes, rows, "skill_group")
    axes.set_xlabel("skill group, lowest to highest")
    drawing.percent_axis(axes, "utility gained")


def _compared(standing: Standing) -> list[tuple[str, Mapping[str, Any]]]:
    rivals = [("ladder", row) for row in standing["ladder"] if row["name"] in _RIVAL_STYLES]
    return [("planners", row) for row in standing["planners"]] + rivals[::-1]


def _profiles(figure: Any, axes: Any, rows: Rows, x: str) -> None:
    """One line per planner over the categories in column `x`, with ours in colour."""
    lines, colors = {}, cycle(COLORS)
    for kind in ("planners", "ladder"):
        for name, points in by_series(rows, kind).items():
            ours = {"marker": "o", "linewidth": 2.2, "zorder": 3}
            style = _RIVAL_STYLES[name] if kind == "ladder" else ours | {"color": next(colors)}
            (lines[name],) = axes.plot(column(points, x), column(points, "value"), ms=4, **style)
    axes.xaxis.set_ticks(axes.get_xticks()[:: len(axes.get_xticks()) // 13 + 1])
    drawing.legend(figure, lines, n_columns=4)
