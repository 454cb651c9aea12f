"""The table of planners beside the ladder, for the terminal and for the page."""

from collections.abc import Mapping, Sequence
from typing import Any

from baselines.reports.page import Table
from econ_env.evaluation.ladder import BOUND
from econ_env.evaluation.score import WELL_ABOVE_THE_GRID

_OBJECTIVES = {
    "equality_productivity": "equality x productivity",
    "inverse_income_utility": "inverse-income utility",
    "fixed_weight_utility": "fixed-weight utility",
}


def ladder_table(standing: Mapping[str, Any]) -> Table:
    """Scores where an optimum is known, and returns and welfare where none is."""
    rows = [*standing["planners"], *standing["ladder"]]
    scored = is_scored(standing)
    others, measure = list(rows[0]["objectives"]), "score" if scored else "welfare"
    header = [
        "planner",
        *(["score", "return"] if scored else ["return", "welfare"]),
        *("equality", "productivity", *([] if scored else ["their product"])),
        *(f"{measure} under {objective_name(name)}" for name in others),
    ]
    cells = [
        [
            row["name"] + _marks(row),
            *_main_cells(row, scored),
            number(row["equality"]),
            number(row["productivity"]),
            *([] if scored else [number(row["product"])]),
            *(number(row["objectives"].get(name, {}).get(measure)) for name in others),
        ]
        for row in rows
    ]
    caption = (
        f"Objective: {objective_name(standing['welfare'])}. Every planner plays the same "
        f"{standing['n_episodes']:,} episodes; ± is a 95% interval over them."
    )
    if n_seeds := standing.get("n_seeds"):
        caption += f" Here each row is the mean of {n_seeds} seeds, and ± is over the seeds."
    if any(row.get("tax_cap") is not None for row in rows):
        caption += (
            " A cap is the highest rate that the run had opened when it ended. The baselines have "
            "none, and `econ-env evaluate --open` lifts it."
        )
    if any(map(_beats_the_grid, rows)):
        caption += (
            " (!) marks a score well above the best that was found on the rate grid. Rates between "
            "the grid's can earn that when the grid is coarse: lower rate_step."
        )
    if n_steps := standing.get("adapt_steps"):
        caption += f" The workers first adapted to each planner for {n_steps:,} steps."
        caption += (
            " Scores are against exact best responses."
            if scored
            else " They learned under the run's planner, whom a short adaptation favours: "
            "`econ-env adapt` goes on until they have settled."
        )
    if scored:
        caption += " A score is 0 with no tax and 1 at the best tax schedule on the grid."
    if "fixed_weight_utility" in others:
        caption += " Saez's formula maximises utility, so fixed-weight utility is its own ground."
    if standing.get("unadapted"):
        caption += " The workers are the run's own, and have not adapted to any planner alone"
        caption += "." if scored else ": `econ-env adapt` gives the figures to cite."
    return Table(header, cells, len(standing["planners"]), caption)


def exploitability_line(found: Mapping[str, float]) -> str:
    gap = f", and the planner's gap {found['planner_gap']:.3%}" if "planner_gap" in found else ""
    return f"The workers' regret is {found['workers_regret']:.3%} of mean untaxed income{gap}."


def is_scored(standing: Mapping[str, Any]) -> bool:
    return standing["ladder"][0]["score"] is not None


def objective_name(welfare: str) -> str:
    return _OBJECTIVES.get(welfare, welfare)


def number(value: float | None, interval: Sequence[float] | None = None) -> str:
    """A figure to a sensible precision, with half its interval if that shows at this precision."""
    if value is None:
        return "-"
    digits = 0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3
    half = round((interval[1] - interval[0]) / 2, digits) if interval else 0
    return f"{value + 0.0:,.{digits}f}" + (f" ± {half:,.{digits}f}" if half else "")


def _marks(row: Mapping[str, Any]) -> str:
    cap = "" if row.get("tax_cap") is None else f" (cap {row['tax_cap']:.0%})"
    return cap + " (!)" * _beats_the_grid(row)


def _beats_the_grid(row: Mapping[str, Any]) -> bool:
    scores = [row["score"], *(other["score"] for other in row["objectives"].values())]
    return row["name"] != BOUND and any((score or 0) > WELL_ABOVE_THE_GRID for score in scores)


def _main_cells(row: Mapping[str, Any], scored: bool) -> list[str]:
    if scored:
        return [number(row["score"], row["score_interval"]), number(row["mean_return"])]
    return [number(row["mean_return"], row["return_interval"]), number(row["welfare"])]
