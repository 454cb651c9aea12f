"""A picture of when a schedule opens the mask."""

from functools import partial
from typing import Any

from baselines.reports import drawing
from baselines.reports.drawing import GREY, column
from baselines.reports.page import COLORS, Panel, Rows


def schedule_panel(rows: Rows, budget: int, steps_per_episode: int, label: str) -> Panel:
    """`rows` hold "steps", the "cap" from then on, and the "largest_open" grid rate."""
    return Panel(
        "schedule", "The tax cap", "", rows, partial(_draw, budget, steps_per_episode, label)
    )


def _draw(budget: int, steps_per_episode: int, label: str, figure: Any, rows: Rows) -> None:
    axes, steps = figure.subplots(), column(rows, "steps")
    largest = column(rows, "largest_open")
    marks = {
        "open rates": axes.fill_between(steps, largest, step="post", color="#d5e8f4"),
        "cap": axes.step(steps, column(rows, "cap"), where="post", color=COLORS[0])[0],
        "end of the budget": axes.axvline(budget, color=GREY, linestyle="--"),
    }
    scale = (lambda x: x / steps_per_episode, lambda x: x * steps_per_episode)
    axes.secondary_xaxis("top", functions=scale).set_xlabel("episodes per replica")
    axes.set_ylim(0, 1.05)
    drawing.percent_axis(axes, label)
    drawing.steps_axis(axes)
    drawing.legend(figure, marks)
