"""The panels of how a run went. Each is tidy rows, and a function to draw them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.drawing import by_series, column
from baselines.reports.groups import Group
from baselines.reports.measures import is_scored
from baselines.reports.names import Comparison
from baselines.reports.page import Panel, Rows
from baselines.reports.rate_panel import by_range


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
    instruments, are_rates = comparison["instruments"], "bracket_cutoffs" in comparison
    columns = [("rate", each["label"], f"rate_{k}") for k, each in enumerate(instruments)]
    rows = [
        {"series": label, "timesteps": row["timesteps"], "value": row["value"], "kind": kind}
        for kind, label, name in [*columns, ("cap", "cap", "tax_cap")]
        for row in group.curve(name)
    ]
    noun = "rate" if are_rates else "instrument"
    caption = f"{group.name}: the mean of each {noun}, at each evaluation."
    draw = partial(_draw_history, [instruments] if are_rates else by_range(instruments), are_rates)
    return Panel(
        f"rate-history{number}", f"{noun.title()}s as the mask opened", caption, rows, draw
    )


def _draw_history(
    groups: Sequence[Sequence[Any]], are_rates: bool, figure: Any, rows: Rows
) -> None:
    """The cap is a rate where there are brackets, and else a share of each instrument's size."""
    from matplotlib import colormaps

    series, cap = by_series(rows, "rate"), by_series(rows, "cap")["cap"]
    lines: dict[str, Any] = {}
    colors = dict(zip(series, colormaps["viridis"](np.linspace(0, 0.92, len(series))), strict=True))
    parts = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    for axes, group in zip(parts, groups, strict=True):
        low, high = min(each.get("low", 0) for each in group), max(e.get("high", 1) for e in group)
        reach = np.multiply(column(cap, "value"), 1 if are_rates else max(-low, high))
        opened = np.maximum(-reach, low), np.minimum(reach, high)
        shade = axes.fill_between(column(cap, "timesteps"), *opened, color="#ececec")
        own = {each["label"]: series[each["label"]] for each in group}
        lines |= drawing.curves(axes, own, [colors[label] for label in own])
        if are_rates:
            drawing.percent_axis(axes, "marginal rate")
        elif len(own) == 1:
            axes.set_ylabel(*own)
    drawing.steps_axis(axes)
    drawing.legend(figure, (lines if len(lines) <= 15 else {}) | {"open": shade}, n_columns=4)
