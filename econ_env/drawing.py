"""What the economies' pictures share. Only drawing functions import this, for it is slow to."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from econ_env.economics.brackets import bracket_labels
from econ_env.economy import Scene


def draw_rates(axes: Any, scene: Scene) -> None:
    """A bar for each bracket, under the cap."""
    config = scene.config
    axes.bar(range(config.n_brackets), scene.rates, color="#0072b2")
    axes.axhline(scene.tax_cap, color="#d55e00", linestyle="--", label="cap")
    axes.set_xticks(range(config.n_brackets), bracket_labels(config.bracket_cutoffs), rotation=40)
    axes.set(ylim=(config.rate_min, config.rate_max + 0.05), ylabel="marginal rate")
    axes.legend(loc="upper left", frameon=False)


def pixels(figure: Figure) -> NDArray[np.uint8]:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
