"""Draws one period of an economy that brings no renderer of its own."""

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Scene
from econ_env.core.numbers import written_out


def ansi(scene: Scene) -> str:
    """The instruments, and the mean of each array in the snapshot."""
    names = [each.label or each.name for each in scene.config.instruments]
    values = [*zip(names, scene.rates, strict=True), *scene.snapshot.items()]
    rows = [f"{name:>20} {written_out(np.mean(value), 4):>10}" for name, value in values]
    return "\n".join([scene.caption, *rows]) + "\n"


def rgb_array(scene: Scene) -> NDArray[np.uint8]:
    """A bar for each instrument, beside that text."""
    from matplotlib.figure import Figure

    from econ_env.base import drawing

    figure = Figure(figsize=(8, 3.6), dpi=80)
    figure.suptitle(scene.caption, fontsize=11, parse_math=False)
    drawing.draw_instruments(figure.add_axes((0.09, 0.26, 0.4, 0.62)), scene)
    text = ansi(scene).partition("\n")[2]
    figure.text(0.53, 0.88, text, family="monospace", va="top", parse_math=False)
    return drawing.pixels(figure)
