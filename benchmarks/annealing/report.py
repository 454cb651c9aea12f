"""The study's tables and pictures, from the trials that have finished."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.heat_map import heat_map
from baselines.reports.page import COLORS, Panel, Rows, save_picture
from benchmarks.annealing import design
from benchmarks.annealing.design import SEEDS, TUNING_SEEDS, Part
from benchmarks.results import Result, Results, seeded
from benchmarks.studies import markdown_table, mean_and_interval, mean_and_spread

_DRAWN = (design.OPEN, design.GATED, design.FROM_NO_TAX)
_RIVALS = (design.OPEN, design.GATED, design.TUNED, design.FLAT)


def report(part: Part, results: Results, out: Path) -> None:
    """Arms are compared on the seeds that all of them have finished."""
    arms = {k: v for k, v in part.arms(results).items() if results.of(seeded([v], SEEDS))}
    seeds = [s for s in SEEDS if all(results.of([t._replace(seed=s)]) for t in arms.values())]
    if not (seeds and design.OPEN in arms and design.GATED in arms):
        return
    found = {name: results.of(seeded([trial], seeds)) for name, trial in arms.items()}
    print(f"\n{part.planner} in the {part.economy} economy, seeds {seeds[0]} to {seeds[-1]}")
    for name in (design.FLAT, design.TUNED):
        print(f"{name}: {arms[name][1:3] if name in arms else 'not yet searched'}")
    print(_table(found, "welfare" if part.economy == "world" else "return"))
    stem = out / f"{part.economy}-{part.planner}"
    drawn = {name: found[name] for name in _DRAWN if name in found}
    save_picture(Path(f"{stem}-curves.png"), curve_panels(drawn, part.n_steps))
    if design.TUNED in arms:
        rows = [
            {"warmup": warmup, "slope": slope, "value": results.mean_return(trial, TUNING_SEEDS)}
            for trial in part.grid()
            for warmup, slope in [trial.schedule]
        ]
        plain = np.mean([each["return"] for each in found[design.OPEN]])
        save_picture(
            Path(f"{stem}-map.png"), [heat_map(rows, "episodes", "return after adaptation", plain)]
        )


def _table(found: Mapping[str, Sequence[Result]], measure: str) -> str:
    digits = 1 if measure == "welfare" else 3
    rivals = [name for name in _RIVALS if name in found]

    def values(name: str, key: str = measure) -> Any:
        return np.array([each[key] for each in found[name]])

    def lead(name: str, other: str) -> str:
        gaps = (values(name) - values(other)).tolist()
        return "" if name == other else mean_and_interval(gaps, digits)

    def at_the_end(runs: Sequence[Result]) -> str:
        ends = [each["curves"][measure][-1] for each in runs if each["curves"]]
        return mean_and_spread(ends, digits) if ends else ""

    rows = [
        [
            name,
            at_the_end(runs),
            mean_and_spread(values(name).tolist(), digits),
            *(lead(name, other) for other in rivals),
            f"{values(name, 'productivity').mean():,.0f}",
            f"{values(name, 'mean_rate').mean():.0%}",
            "" if name in (design.NO_TAX, design.FLAT) else f"{values(name, 'cap').mean():.0%}",
            f"{values(name, 'died').sum()} of {len(runs)}",
        ]
        for name, runs in found.items()
    ]
    header = ["arm", "end of training", "after adaptation", *(f"less {name}" for name in rivals)]
    return markdown_table([*header, "output", "mean rate", "final cap", "died"], rows)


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
            ("welfare", "Welfare", "welfare, from 0 up"),
        )
    ]


def _draw(kind: str, unit: str, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    lines = drawing.curves(axes, drawing.by_series(rows, kind))
    axes.set(ylabel=unit, ylim=(0, None))
    drawing.steps_axis(axes)
    caps = axes.twinx()
    for (name, points), color in zip(drawing.by_series(rows, "cap").items(), COLORS, strict=False):
        steps, values = drawing.column(points, "timesteps"), drawing.column(points, "value")
        if name != design.FROM_NO_TAX:  # whose cap is the open arm's
            (lines[f"cap: {name}"],) = caps.plot(steps, values, ":", color=color)
    caps.set_ylim(0, 1.03)
    caps.spines["right"].set_visible(True)
    drawing.percent_axis(caps, "tax cap")
    drawing.legend(figure, lines)
