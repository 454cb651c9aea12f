"""The study's tables and pictures, from the trials that have finished."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.page import COLORS, Panel, Rows, save_picture
from benchmarks.annealing import design
from benchmarks.annealing.design import SEEDS, Part
from benchmarks.results import Result, Results, seeded
from benchmarks.studies import markdown_table, mean_and_interval, mean_and_spread

_DRAWN = (design.OPEN, design.ANNEALED, design.NO_TAX)
_RIVALS = (design.OPEN, design.FLAT)
_MEASURES = {"labor": "score", "cold": "audited_welfare", "world": "audited_welfare"}
_LOWEST_SHOWN = {"productivity": 0, "welfare": -10}  # new workers start far below

BySeed = Mapping[int, Result]


def report(part: Part, results: Results, out: Path) -> None:
    arms = {
        name: {seed: each for seed in SEEDS for each in results.of(seeded([trial], [seed]))}
        for name, trial in part.arms(results).items()
    }
    if not (found := {name: by_seed for name, by_seed in arms.items() if by_seed}):
        return
    print(f"\n{part.planner} in the {part.economy} economy")
    print(_table(found, _MEASURES.get(part.economy, "welfare")))
    if drawn := {name: list(found[name].values()) for name in _DRAWN if name in found}:
        save_picture(out / f"{part.economy}-{part.planner}.png", curve_panels(drawn, part.n_steps))


def _table(found: Mapping[str, BySeed], measure: str) -> str:
    """Two arms are compared on the seeds that both have finished."""
    digits, rivals = 3 if measure == "score" else 1, [name for name in _RIVALS if name in found]

    shown = ["welfare", measure] if measure == "audited_welfare" else [measure]

    def values(name: str, key: str = measure) -> list[Any]:
        return [each[key] for each in found[name].values()]

    def lead(name: str, other: str) -> str:
        ours, theirs = found[name], found[other]
        gaps = [ours[seed][measure] - theirs[seed][measure] for seed in ours.keys() & theirs.keys()]
        return mean_and_interval(gaps, digits) if gaps and name != other else ""

    rows = [
        [
            name,
            *(mean_and_spread(values(name, key), digits) for key in shown),
            *(lead(name, other) for other in rivals),
            f"{np.mean(values(name, 'productivity')):,.0f}",
            f"{np.mean(values(name, 'mean_rate')):.0%}",
            f"{sum(values(name, 'died'))} of {len(by_seed)}",
        ]
        for name, by_seed in found.items()
    ]
    header = [
        "arm",
        *(key.replace("_", " ") for key in shown),
        *(f"less {name}" for name in rivals),
        "output",
        "mean rate",
        "died",
    ]
    return markdown_table(header, rows)


def curve_panels(found: Mapping[str, Sequence[Result]], n_steps: int) -> list[Panel]:
    """Each arm's mean output and welfare during training, with its cap drawn over them."""
    rows = [
        {"kind": kind, "series": name, "timesteps": n_steps * (i + 0.5) / len(means), "value": mean}
        for name, runs in found.items()
        for kind in ("productivity", "welfare", "cap")
        for means in [np.mean([each["curves"][kind] for each in runs], axis=0)]
        for i, mean in enumerate(means)
    ]
    return [
        Panel(kind, title, "", rows, partial(_draw, kind, unit))
        for kind, title, unit in (
            ("productivity", "Output", "coin produced"),
            ("welfare", "Welfare", "welfare"),
        )
    ]


def _draw(kind: str, unit: str, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    lines = drawing.curves(axes, drawing.by_series(rows, kind))
    axes.set(ylabel=unit, ylim=(_LOWEST_SHOWN[kind], None))
    drawing.steps_axis(axes)
    caps = axes.twinx()
    for (name, points), color in zip(drawing.by_series(rows, "cap").items(), COLORS, strict=False):
        steps, values = drawing.column(points, "timesteps"), drawing.column(points, "value")
        if name == design.ANNEALED:
            (lines[f"cap: {name}"],) = caps.plot(steps, values, ":", color=color)
    caps.set_ylim(0, 1.03)
    caps.spines["right"].set_visible(True)
    drawing.percent_axis(caps, "tax cap")
    drawing.legend(figure, lines)
