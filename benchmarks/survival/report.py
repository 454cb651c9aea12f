"""The study's tables and picture, from the trials that have finished."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.page import Panel, Rows, save_picture
from benchmarks.results import Result, Results, seeded
from benchmarks.studies import markdown_table, mean_and_interval, mean_and_spread
from benchmarks.survival import design
from benchmarks.survival.paper import PaperRecipe
from benchmarks.survival.trials import PRODUCT, UTILITY, FirstPhase

_IN_THE_PAPER = {"product": 1664, "productivity": 3285}  # arXiv 2004.13332


def report(results: Results, scale: float, out: Path) -> None:
    if firsts := results.of(seeded([FirstPhase(scale=scale)], design.SEEDS)):
        outputs = sorted(round(each["productivity"]) for each in firsts)
        print(f"Untaxed output after the first phase: {outputs}, median {np.median(outputs):,.0f}")
    for name, contest in design.contests(results, scale).items():
        if found := results.of(seeded([contest], design.SEEDS)):
            _print_contest(name, found, contest.objective)
    if found := results.of(seeded([PaperRecipe(scale=scale)], design.PAPER_SEEDS)):
        _print_contest("paper", found, PRODUCT)
        save_picture(out / "paper-recipe.png", _paper_panels(found))


def table(found: Sequence[Result], objective: str) -> str:
    """A row for each planner, over the seeds. The lead is the first planner's."""
    digits, names = int(objective == UTILITY), list(found[0]["planners"])

    def values(name: str, when: str, measure: str = objective) -> Any:
        return np.array([each["planners"][name][when][measure] for each in found])

    rows = [
        [
            name,
            *(mean_and_spread(values(name, when), digits) for when in ("before", "after")),
            f"{values(name, 'after', 'productivity').mean():,.0f}",
            f"{values(name, 'after', 'equality').mean():.2f}",
            mean_and_interval(values(names[0], "after") - values(name, "after"), digits)
            if name != names[0]
            else "",
            f"{sum(each['planners'][name]['is_flat'] for each in found)} of {len(found)}",
        ]
        for name in names
    ]
    header = ["planner", "before adaptation", "after adaptation", "output", "equality", "lead"]
    return markdown_table([*header, "flat"], rows)


def _print_contest(name: str, found: Sequence[Result], objective: str) -> None:
    print(f"\n{name}, on {len(found)} seeds\n\n{table(found, objective)}\n")
    for planner in found[0].get("evolved", ()):
        levels, trends = zip(*(each["evolved"][planner] for each in found), strict=True)
        print(f"{planner}: level {mean_and_spread(levels, 2)}, trend {mean_and_spread(trends, 2)}")


def _paper_panels(found: Sequence[Result]) -> list[Panel]:
    def rows(kind: str) -> Rows:
        return [
            {"series": f"seed {each['trial'][1]}", "timesteps": steps, "value": value}
            for each in found
            for curves in [each["curves"]]
            for scale in [curves["equality"] if kind == "product" else 1]
            for steps, value in zip(
                curves["timesteps"], np.multiply(curves["productivity"], scale), strict=True
            )
        ]

    curves = found[0]["curves"]
    steps, caps = np.array(curves["timesteps"]), np.array(curves["tax_cap"])
    opening = steps[caps == 0].max(), steps[caps.argmax()]
    return [
        Panel(kind, title, "", rows(kind), partial(_draw, _IN_THE_PAPER[kind], opening))
        for kind, title in (("productivity", "Output"), ("product", "Equality x productivity"))
    ]


def _draw(published: float, opening: tuple[float, float], figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    lines = drawing.curves(axes, drawing.by_series(rows))
    lines["the mask opens"] = axes.axvspan(*opening, color=drawing.GREY, alpha=0.15, linewidth=0)
    axes.set(ylabel="coin", ylim=(0, 1.1 * published))
    drawing.steps_axis(axes)
    drawing.label_levels(axes, {"the paper's best": published})
    drawing.legend(figure, lines)
