"""Draws the world: the map, each worker's coin and the rates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Scene
from econ_env.economics.brackets import bracket_labels
from econ_env.economies.world import layouts

_WORKER_COLORS = ("#e69f00", "#cc79a7", "#7b52c7", "#d1352b")  # for rising build payments
_GROUND = {layouts.LAND: (244, 240, 228), layouts.WATER: (150, 199, 232)}
_SOURCES = {layouts.WOOD: ("#1b8a4b", "^", "wood"), layouts.STONE: ("#565c63", "h", "stone")}
_MAX_LABELLED_WORKERS = 8


def ansi(scene: Scene) -> str:
    """The map, with empty sources in lower case, houses as # and workers by their last digit."""
    snapshot, grid = scene.snapshot, _symbols(scene)
    grid = np.where(snapshot["stocked"], grid, np.char.lower(grid))
    grid[snapshot["house_owner"] >= 0] = "#"
    grid[tuple(snapshot["position"].T)] = np.arange(len(snapshot["coin"])) % 10
    labels = bracket_labels(scene.config.bracket_cutoffs)
    rates = "  ".join(f"{k}: {rate:.0%}" for k, rate in zip(labels, scene.rates, strict=True))
    columns = ("coin", "wood", "stone", "built", "labor")
    table = ["worker" + "".join(f"{name:>8}" for name in columns)] + [
        f"{i:>6}" + "".join(f"{snapshot[name][i]:>8,.0f}" for name in columns)
        for i in range(len(snapshot["coin"]))
    ]
    return "\n".join([scene.caption, *map(" ".join, grid), f"rates  {rates}", *table]) + "\n"


def rgb_array(scene: Scene) -> NDArray[np.uint8]:
    """Workers are discs, and their houses squares of the same color."""
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.figure import Figure

    from econ_env.base import drawing

    ranks = scene.snapshot["build_payment"].argsort(kind="stable").argsort()
    colors = LinearSegmentedColormap.from_list("", _WORKER_COLORS)(ranks / ranks.max())
    figure = Figure(figsize=(8, 4.6), dpi=80)
    figure.suptitle(scene.caption, fontsize=11)
    _draw_map(figure.add_axes((0.015, 0.07, 0.483, 0.84)), scene, colors)
    _draw_coin(figure.add_axes((0.6, 0.64, 0.385, 0.26)), scene, colors)
    drawing.draw_rates(figure.add_axes((0.6, 0.19, 0.385, 0.29)), scene)
    return drawing.pixels(figure)


def _symbols(scene: Scene) -> NDArray[np.str_]:
    return np.array([list(row) for row in scene.config.layout])


def _draw_map(axes: Any, scene: Scene, colors: NDArray[Any]) -> None:
    snapshot, grid = scene.snapshot, _symbols(scene)
    is_water = (grid == layouts.WATER)[..., None]
    axes.imshow(np.where(is_water, _GROUND[layouts.WATER], _GROUND[layouts.LAND]))
    area = (axes.get_position(original=True).width * 8 * 72 / max(grid.shape)) ** 2  # of a cell

    def mark(where: NDArray[np.bool_], share: float, **style: Any) -> None:
        axes.scatter(*np.nonzero(where)[::-1], s=share * area, linewidths=0, **style)

    for symbol, (color, marker, label) in _SOURCES.items():
        mark(grid == symbol, 0.8, color=color, marker=marker, alpha=0.2)
        mark((grid == symbol) & snapshot["stocked"], 0.8, color=color, marker=marker, label=label)
    owners = snapshot["house_owner"]
    mark(owners >= 0, 0.55, color=colors[owners[owners >= 0]], marker="s", alpha=0.55)
    axes.scatter([], [], 0.55 * area, "#aaaaaa", marker="s", linewidths=0, label="house")
    axes.scatter([], [], 0.7 * area, "#aaaaaa", edgecolors="black", label="worker")
    axes.scatter(*snapshot["position"].T[::-1], area, colors, edgecolors="black", clip_on=False)
    axes.set(xticks=[], yticks=[])
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 0.2}
    axes.legend(ncols=4, frameon=False, handletextpad=0, markerscale=10 / area**0.5, **below)


def _draw_coin(axes: Any, scene: Scene, colors: NDArray[Any]) -> None:
    coin, payments = scene.snapshot["coin"], scene.snapshot["build_payment"]
    bars = axes.bar(range(len(coin)), coin, color=colors)
    top = 500 * 2 ** np.ceil(np.log2(max(1.2 * coin.max() / 500, 1)))  # moves seldom
    axes.set(ylim=(0, top), ylabel="coin", xlabel="worker")
    if len(coin) <= _MAX_LABELLED_WORKERS:
        axes.bar_label(bars, fmt="{:,.0f}", fontsize=9)
        axes.set_xticks(range(len(coin)), [f"{payment:.3g}" for payment in payments])
        axes.set_xlabel("worker's pay for a house")
