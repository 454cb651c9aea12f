"""The panels of runs in which workers learn too."""

from collections.abc import Sequence
from typing import Any

from baselines.reports import drawing
from baselines.reports.drawing import by_series
from baselines.reports.groups import Group
from baselines.reports.page import Panel, Rows

_FLOOR = 1e-5  # a log axis has no 0
_GAPS = {
    "workers_regret": "workers' regret,\n% of mean income",
    "planner_gap": "planner's gap,\n% of mean income",
}
_OUTCOMES = {
    "workers_return": "workers' utility\nper episode",
    "productivity": "productivity,\nin coin",
}


def game_panels(groups: Sequence[Group]) -> list[Panel]:
    gaps = [
        row | {key: row[key] and max(row[key], _FLOOR) for key in ("value", "low")}
        for row in _rows(groups, _GAPS)
    ]
    outcomes = _rows(groups, _OUTCOMES)
    return [
        Panel(
            "exploitability",
            "Exploitability",
            "What a worker would gain in a period by its exact best response, and the planner by "
            "the optimum, as shares of mean untaxed income.",
            gaps,
            lambda figure, rows: _draw(figure, rows, _GAPS, "log"),
        ),
        Panel(
            "workers",
            "The workers over time",
            "Their mean return in training, and what the evaluation episodes produced.",
            outcomes if by_series(outcomes, "workers_return") and not gaps else [],
            lambda figure, rows: _draw(figure, rows, _OUTCOMES, "linear"),
        ),
    ]


def _rows(groups: Sequence[Group], kinds: dict[str, str]) -> Rows:
    return [{"kind": k, **row} for k in kinds for group in groups for row in group.curve(k)]


def _draw(figure: Any, rows: Rows, kinds: dict[str, str], scale: str) -> None:
    lines: dict[str, Any] = {}
    for axes, (kind, label) in zip(figure.subplots(2, sharex=True), kinds.items(), strict=True):
        lines |= drawing.curves(axes, by_series(rows, kind))
        axes.set(ylabel=label, yscale=scale)
        if scale == "log":
            axes.yaxis.set_major_formatter(drawing.percent)
            axes.yaxis.set_minor_formatter("")
    drawing.steps_axis(axes)
    drawing.legend(figure, lines)
