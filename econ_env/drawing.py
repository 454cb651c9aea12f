"""What the economies' pictures share. Only drawing functions import this, for it is slow to."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from econ_env.economy import Scene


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


def pixels(figure: Figure) -> NDArray[np.uint8]:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
