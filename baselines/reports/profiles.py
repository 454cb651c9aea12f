"""One line for each planner, in the same style in every panel."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from baselines.reports import drawing
from baselines.reports.drawing import GREY, by_series, column
from baselines.reports.page import COLORS, Rows
from econ_env.evaluation.ladder import (
    BEST_FIXED,
    BEST_FLAT,
    BEST_SCHEDULE,
    FREE_MARKET,
    OPTIMUM,
    STATUS_QUO,
)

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
_OTHER_STYLES = [  # for an economy's own rows, which may stand beside a status quo
    {"color": "#01665e", "linestyle": "-.", "marker": "x"},
    *(_RIVAL_STYLES[name] for name in (BEST_SCHEDULE, OPTIMUM, "Saez")),
]


def values_of(row: Mapping[str, Any], key: str) -> Rows:
    """A row's list of values, each with its interval over seeds where it has one."""
    values = row.get(key) or []
    bands = row.get(f"{key}_intervals") or [None] * len(values)
    return [
        {"value": value} | ({"low": band[0], "high": band[1]} if band else {})
        for value, band in zip(values, bands, strict=True)
    ]


def profiles(axes: Any, rows: Rows, x: str, marked: bool = True) -> dict[str, Any]:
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
