"""A heat map of warmup against slope."""

from functools import partial
from typing import Any

import numpy as np

from baselines.reports.drawing import column
from baselines.reports.page import COLORS, Panel, Rows
from econ_env.core.numbers import written_out

_UNITS = {  # of the warmup, and of the slope
    "episodes": ("episodes per replica", "per episode"),
    "steps": ("steps", "per step"),
    "progress": ("share of the budget", "per whole budget"),
    None: ("units of your clock", "per unit of your clock"),
}
_N_PIXELS, _MOST_LABELLED = 300, 30


def heat_map(rows: Rows, clock: str | None, label: str, without_annealing: float | None) -> Panel:
    """`rows` hold each trial's "warmup", "slope" and "value", which `label` describes."""
    caption = (
        "Each place has the colour of the nearest trial. The best trial is ringed, and the line on "
        "the scale is no annealing."
    )
    draw = partial(_draw, _UNITS[clock], label, without_annealing)
    return Panel("map", "Warmup against slope", caption, rows, draw)


def _draw(units: tuple[str, str], label: str, plain: float | None, figure: Any, rows: Rows) -> None:
    from matplotlib.ticker import LogLocator

    axes = figure.subplots()
    warmups, slopes, values = (np.array(column(rows, k)) for k in ("warmup", "slope", "value"))
    (x, across), (log_y, up) = _pixels(warmups), _pixels(np.log(slopes))
    nearest = np.array([np.argmin(across**2 + row**2, axis=-1) for row in up])
    ends = [*values, *([] if plain is None else [plain])]
    limits = {"vmin": min(ends), "vmax": max(ends)}
    mesh = axes.pcolormesh(x, np.exp(log_y), values[nearest], rasterized=True, **limits)
    scale = figure.colorbar(mesh, label=label)
    if plain is not None:
        scale.ax.axhline(plain, color=COLORS[1], linewidth=3, clip_on=False)
    for warmup, slope, value in zip(warmups, slopes, values, strict=True):
        color, place = "black" if mesh.norm(value) > 0.5 else "white", (warmup, slope)
        axes.plot(*place, "o", color=color, markersize=3)
        if value == values.max():
            axes.plot(*place, "o", color=color, markersize=11, markerfacecolor="none")
        if len(rows) <= _MOST_LABELLED:
            style = {"color": color, "fontsize": 8, "ha": "center", "textcoords": "offset points"}
            axes.annotate(written_out(value, 3), place, (0, 7), **style)
    axes.set(xlabel=f"warmup ({units[0]})", ylabel=f"slope (share opened {units[1]})", yscale="log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def _pixels(trials: Any) -> tuple[Any, Any]:
    """The pixels along one axis, and how far each is from each trial, as a share of the axis."""
    span = np.ptp(trials) or abs(trials[0]) or 1.0
    pixels = np.linspace(trials.min() - span / 6, trials.max() + span / 6, _N_PIXELS)
    return pixels, (pixels[:, None] - trials) / span
