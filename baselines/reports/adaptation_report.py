"""The report on planners whom the workers have adapted to."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.names import Comparison
from baselines.reports.page import Panel, Rows, Section, write_page
from baselines.reports.verdict import verdict

_N_POINTS = 25


def write_adaptation_report(comparison: Comparison, out: Path, title: str) -> Section:
    panels = [
        _panel(comparison, "mean_return", "The planner's return", "welfare gained per episode"),
        _panel(comparison, "workers_return", "The workers' return", "utility gained per episode"),
    ]
    verdicts = [verdict(comparison, 0, [comparison])]
    section = Section("", verdicts, comparison_tables(comparison), panels)
    subtitle = "Each planner is frozen, while a copy of the same workers goes on learning."
    write_page(out / "report.html", title, subtitle, [section], out / "figures")
    return section


def _panel(comparison: Comparison, measure: str, title: str, label: str) -> Panel:
    rows = [
        {"series": row["name"], "timesteps": steps, "value": value}
        for row in (*comparison["planners"], *comparison["ladder"])
        if row["curve"]
        for steps, value in _thinned(row["curve"], measure)
    ]
    caption = "Means over the episodes in which the workers adapt."
    return Panel(measure.replace("_", "-"), title, caption, rows, partial(_draw, label))


def _thinned(curve: Sequence[Mapping[str, float]], measure: str) -> list[Any]:
    points = np.array([(row["timesteps"], row[measure]) for row in curve])
    parts = np.array_split(points, min(_N_POINTS, len(points)))
    return [part.mean(axis=0).tolist() for part in parts]


def _draw(label: str, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    lines = drawing.curves(axes, drawing.by_series(rows))
    drawing.steps_axis(axes)
    axes.set(xlabel="steps of adaptation", ylabel=label)
    drawing.legend(figure, lines)
