"""The panels of how a run went. Each is tidy rows, and a function to draw them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.comparison_panels import Comparison, rate_units
from baselines.reports.comparison_tables import is_scored
from baselines.reports.drawing import by_series, column
from baselines.reports.groups import Group
from baselines.reports.page import Panel, Rows


def learning(groups: Sequence[Group], selection: Comparison) -> Panel:
    metric = "score" if is_scored(selection) else "mean_return"
    rows = [
        {"kind": kind, **row}
        for group in groups
        for kind in (metric, "tax_cap")
        for row in group.curve(kind)
    ]
    note = ", unadapted" if selection.get("unadapted") and metric != "score" else ""
    rows += [
        {"kind": "ladder", "series": r["name"] + note, "value": r[metric]}
        for r in selection["ladder"]
    ]
    caption = (
        "The latest planner under the cap of its time, and the ladder with no cap, on the episodes "
        "that choose the best planner."
    ) + drawing.note_on_bands(rows)
    title = "Score over time" if metric == "score" else "Return over time"
    return Panel("learning", title, caption, rows, _draw_learning)


def _draw_learning(figure: Any, rows: Rows) -> None:
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    metric = "score" if by_series(rows, "score") else "mean_return"
    lines = drawing.curves(top, by_series(rows, metric))
    drawing.label_levels(top, {k: v[0]["value"] for k, v in by_series(rows, "ladder").items()})
    top.set_ylabel(
        "score: 0 untaxed, 1 at the optimum" if metric == "score" else "mean return per episode"
    )
    drawing.curves(bottom, by_series(rows, "tax_cap"))
    bottom.set_ylim(bottom=-0.08, top=max(1.08, bottom.get_ylim()[1]))
    drawing.percent_axis(bottom, "cap")
    drawing.steps_axis(bottom)
    drawing.legend(figure, lines)


def rate_history(group: Group, comparison: Comparison, number: str) -> Panel:
    units, y_label = rate_units(comparison)
    instruments = comparison["instruments"]
    lowest = min(each.get("low", 0) / unit for each, unit in zip(instruments, units, strict=True))
    rows = [
        {"series": each["label"], "timesteps": row["timesteps"], "value": row["value"] / units[k]}
        for k, each in enumerate(instruments)
        for row in group.curve(f"rate_{k}")
    ]
    rows += [
        {"series": "cap", "timesteps": row["timesteps"], "value": row["value"]}
        for row in group.curve("tax_cap")
    ]
    caption, draw = (
        f"{group.name}: each mean rate, at each evaluation.",
        partial(_draw_history, y_label, lowest),
    )
    return Panel(f"rate-history{number}", "Rates as the mask opened", caption, rows, draw)


def _draw_history(y_label: str, lowest: float, figure: Any, rows: Rows) -> None:
    from matplotlib import colormaps

    axes, series = figure.subplots(), by_series(rows)
    cap = series.pop("cap")
    top = np.array(column(cap, "value"))
    shade = axes.fill_between(
        column(cap, "timesteps"), np.maximum(-top, lowest), top, color="#ececec"
    )
    lines = drawing.curves(
        axes, series, list(colormaps["viridis"](np.linspace(0, 0.92, len(series))))
    )
    drawing.percent_axis(axes, y_label)
    drawing.steps_axis(axes)
    drawing.legend(figure, (lines if len(lines) <= 15 else {}) | {"open": shade}, n_columns=4)
