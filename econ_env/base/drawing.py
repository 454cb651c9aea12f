"""What the economies' pictures share. Only drawing functions import this, for it is slow to."""

from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogFormatter, NullFormatter, ScalarFormatter
from numpy.typing import NDArray

from econ_env.base.economy import Scene
from econ_env.core.numbers import written_out

_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


def draw_rates(axes: Any, scene: Scene) -> None:
    """A bar for each instrument, in the cap's units, under the cap."""
    config, instruments = scene.config, scene.config.instruments
    scales = [config.largest_rate / each.magnitude for each in instruments]
    low, high = config.ranges * scales
    axes.bar(range(len(instruments)), scene.rates * scales, color="#0072b2")
    axes.axhline(scene.tax_cap, color="#d55e00", linestyle="--", label="cap")
    labels = [each.label or each.name for each in instruments]
    axes.set_xticks(range(len(labels)), labels, rotation=40, parse_math=False)
    axes.set(ylim=(low.min(), high.max() + 0.05), ylabel="marginal rate")
    axes.legend(loc="upper left", frameon=False)


def draw_instruments(axes: Any, scene: Scene) -> None:
    """The same bars for instruments of any range, each marked with its value in its own units."""
    draw_rates(axes, scene)
    axes.set(ylabel="", yticks=[], ylim=(axes.get_ylim()[0], 1.25 * scene.config.largest_rate))
    axes.legend(loc="upper left", frameon=False, borderaxespad=0)
    axes.bar_label(axes.containers[0], [written_out(rate, 4) for rate in scene.rates])


def write_numbers_out(figure: Figure) -> None:
    """Rid every axis of exponents and offsets, unless it has a format of its own."""
    for axis in figure.findobj(Axis):
        formatter = axis.get_major_formatter()
        if type(formatter) is ScalarFormatter or isinstance(formatter, LogFormatter):
            axis.set_major_formatter(_WrittenOut())
            axis.set_minor_formatter(NullFormatter())


class _WrittenOut(Formatter):
    """Ticks such as 0.00002, 12,500 and 55M."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        if axis.get_scale() == "linear" and abs(x) < 1e-9 * np.ptp(axis.get_view_interval()):
            return "0"  # but for rounding
        size, letter = next((each for each in _LARGE if abs(x) >= each[0]), (1, ""))
        return self.fix_minus(written_out(x / size, 12)) + letter


def pixels(figure: Figure) -> NDArray[np.uint8]:
    write_numbers_out(figure)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
