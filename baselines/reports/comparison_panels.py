"""The panels that set planners beside the ladder. Each is tidy rows and a function to draw them."""

import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

from baselines.reports import drawing
from baselines.reports.drawing import GREY
from baselines.reports.names import Comparison, compared, with_distinct_names
from baselines.reports.page import COLORS, Panel, Rows
from baselines.reports.profiles import profiles, values_of
from baselines.reports.rate_panel import average_rate_panels, rate_panel
from baselines.reports.world_panels import worker_panels

_MOST_MARKED = 20  # points on a line
_REFORM_CHARTS, _LARGEST_RATIO = ("reform", "reform-shares"), 5


def comparison_panels(comparison: Comparison) -> list[Panel]:
    comparison = with_distinct_names(comparison)
    panels = [rate_panel(comparison), *average_rate_panels(comparison), _frontier(comparison)]
    panels += [*_gains(comparison), *_charts(comparison)]
    for i, planner in enumerate(planners := comparison["planners"], start=1):
        panels += worker_panels(comparison, planner, f"-{i}" if len(planners) > 1 else "")
    return panels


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
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="productivity, in coin", ylabel="equality, from 0 to 1")
    drawing.legend(figure, points)


def _gains(comparison: Comparison) -> Iterator[Panel]:
    rows = [
        {"kind": kind, "series": row["name"], "skill_group": str(group), **values}
        for kind, row in compared(comparison)
        for group, values in enumerate(values_of(row, "gains_by_skill"), start=1)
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
    shown = [row for _, row in compared(comparison, with_untaxed=True)]
    charts = {name: chart for row in shown for name, chart in row.get("charts", {}).items()}
    for name, chart in charts.items():
        lines, note = compared(comparison, with_untaxed=True), ""
        if name in _REFORM_CHARTS:
            lines, note = _reforms_of_like_size(comparison, name)
        rows = [
            {"kind": kind, "series": row["name"], "x": x, **values}
            for kind, row in lines
            if (own := row.get("charts", {}).get(name))
            for x, values in zip(own["x"], values_of(own, "y"), strict=True)
        ]
        draw = partial(_draw_chart, "x", chart.get("x_label", ""), chart.get("y_label", name))
        slug = re.sub(r"\W+", "-", name)
        yield Panel(
            slug,
            chart.get("title", name),
            chart.get("caption", "") + note + drawing.note_on_bands(rows),
            rows,
            draw,
        )


def _reforms_of_like_size(comparison: Comparison, chart: str) -> tuple[list[tuple[str, Any]], str]:
    """Beside a far larger reform, such as to abolish all tax, a planner's would be a flat line."""

    def size(row: Any) -> float:
        return max(abs(y or 0) for y in row.get("charts", {}).get(chart, {}).get("y") or [0])

    most = _LARGEST_RATIO * max(map(size, comparison["planners"]), default=0) or math.inf
    lines = compared(comparison)
    large = ", ".join(row["name"] for _, row in lines if size(row) > most)
    note = f" Left out, as too large for this scale: {large}." if large else ""
    return [(kind, row) for kind, row in lines if size(row) <= most], note


def _draw_chart(
    x: str, x_label: str, y_label: str, figure: Any, rows: Rows, percent: bool = False
) -> None:
    axes = figure.subplots()
    handles = profiles(axes, rows, x, marked=len({row[x] for row in rows}) <= _MOST_MARKED)
    if axes.get_ylim()[0] < 0 < axes.get_ylim()[1]:
        axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel=x_label, ylabel=y_label)
    if percent:
        drawing.percent_axis(axes, y_label)
    drawing.legend(figure, handles, n_columns=4)
