"""Draws one period of the savings economy."""

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Scene


def ansi(scene: Scene) -> str:
    """The rates, and a table with one row per skill level."""
    seen = scene.snapshot
    shares = seen["mass"].sum(axis=1)
    columns = seen["skill"], 100 * shares, seen["hours"], seen["income"], seen["tax"]
    rows = np.transpose([*columns, seen["mass"] @ seen["assets"] / shares])
    header = ("skill", "share, %", "hours", "income", "tax", "assets")
    labor = " ".join(f"{rate:.0%}" for rate in scene.rates[:-1])
    lines = [_caption(scene), f"on labor {labor}   on capital {scene.rates[-1]:.0%}"]
    lines += ["".join(f"{name:>10}" for name in header)]
    lines += ["".join(f"{value:>10,.1f}" for value in row) for row in rows]
    return "\n".join(lines) + "\n"


def rgb_array(scene: Scene) -> NDArray[np.uint8]:
    """The rates beside the households' wealth."""
    from matplotlib.figure import Figure

    from econ_env.base import drawing

    figure = Figure(figsize=(8, 3.6), dpi=80)
    figure.subplots_adjust(left=0.08, right=0.98, top=0.88, bottom=0.24, wspace=0.3)
    figure.suptitle(_caption(scene), fontsize=11)
    left, right = figure.subplots(1, 2)
    drawing.draw_rates(left, scene)
    assets, poorer = scene.snapshot["assets"], scene.snapshot["mass"].sum(axis=0).cumsum()
    right.fill_between(100 * np.append(0, poorer), np.append(0, assets), color="#0072b2")
    right.set_yscale("symlog", linthresh=assets[len(assets) // 10])
    right.set(xlabel="wealth percentile", ylabel="assets", xlim=(0, 99.9), ylim=(0, assets[-1]))
    return drawing.pixels(figure)


def _caption(scene: Scene) -> str:
    """The scene's own caption, and the episode's economy if that was drawn."""
    seen = scene.snapshot
    if "skill_spread" not in seen:
        return scene.caption
    economy = f"spread {seen['skill_spread']:.2g}   aversion {seen['risk_aversion']:.2g}"
    return f"{scene.caption}   {economy}"
