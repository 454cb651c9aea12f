"""Draws one period of an economy that brings no renderer of its own."""

import numpy as np
from numpy.typing import NDArray

from econ_env.economy import Scene


def ansi(scene: Scene) -> str:
    """The instruments, and the mean of each array in the snapshot."""
    names = [each.label or each.name for each in scene.config.instruments]
    values = [*zip(names, scene.rates, strict=True), *scene.snapshot.items()]
    rows = [f"{name:>20} {np.mean(value):>10.4g}" for name, value in values]
    return "\n".join([scene.caption, *rows]) + "\n"


def rgb_array(scene: Scene) -> NDArray[np.uint8]:
    """How far each instrument is from 0, beside that text."""
    from matplotlib.figure import Figure

    from econ_env import drawing

    figure = Figure(figsize=(8, 3.6), dpi=80)
    figure.suptitle(scene.caption, fontsize=11, parse_math=False)
    drawing.draw_rates(axes := figure.add_axes((0.09, 0.26, 0.4, 0.62)), scene)
    axes.set_ylabel("share of the largest value")
    text = ansi(scene).partition("\n")[2]
    figure.text(0.53, 0.88, text, family="monospace", va="top", parse_math=False)
    return drawing.pixels(figure)
