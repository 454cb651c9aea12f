"""Draws one period of the labor economy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Scene
from econ_env.economics.brackets import Floats, bracket_labels

_MAX_DRAWN_WORKERS = 500


def ansi(scene: Scene) -> str:
    """A table with one row per bracket."""
    cutoffs = scene.config.bracket_cutoffs
    brackets = np.searchsorted(cutoffs[1:], scene.snapshot["income"])
    counts = np.bincount(brackets, minlength=len(cutoffs))
    rows = [
        f"{label:>17} {rate:>6.0%} {count:>8}  {'#' * round(30 * count / counts.sum())}".rstrip()
        for label, rate, count in zip(bracket_labels(cutoffs), scene.rates, counts, strict=True)
    ]
    return "\n".join([scene.caption, f"{'income':>17} {'rate':>6} {'workers':>8}", *rows]) + "\n"


def rgb_array(scene: Scene) -> NDArray[np.uint8]:
    """The rates beside every worker's income before and after tax."""
    from matplotlib.figure import Figure

    from econ_env.base import drawing

    config = scene.config
    figure = Figure(figsize=(8, 3.6), dpi=80)
    figure.subplots_adjust(left=0.08, right=0.98, top=0.88, bottom=0.24, wspace=0.25)
    figure.suptitle(scene.caption, fontsize=11)
    left, right = figure.subplots(1, 2)
    drawing.draw_rates(left, scene)
    percentiles, workers = _by_skill(scene.snapshot)
    right.plot(percentiles, workers["income"], color="#999999", label="before tax")
    right.plot(percentiles, workers["coin"], color="#0072b2", label="after tax and rebate")
    right.set_yscale("symlog", linthresh=1)
    top = workers["skill"][-1] * config.hours_limit  # stays put through an episode
    right.set(xlabel="skill percentile", ylabel="income", ylim=(min(0, workers["coin"].min()), top))
    right.legend(loc="lower right", frameon=False)
    return drawing.pixels(figure)


def _by_skill(snapshot: Mapping[str, Floats]) -> tuple[Floats, dict[str, Floats]]:
    order = snapshot["skill"].argsort()
    ranks = np.linspace(0, len(order) - 1, min(len(order), _MAX_DRAWN_WORKERS)).astype(int)
    return 100 * ranks / (len(order) - 1), {k: v[order[ranks]] for k, v in snapshot.items()}
