"""The tables of planners beside the ladder, for the terminal and for the page."""

from collections.abc import Mapping
from typing import Any

from baselines.reports.tables import Number, Table
from econ_env.evaluation.ladder import BOUND, STATUS_QUO
from econ_env.evaluation.score import WELL_ABOVE_THE_GRID

_OBJECTIVES = {
    "equality_productivity": "equality x productivity",
    "inverse_income_utility": "inverse-income utility",
    "fixed_weight_utility": "fixed-weight utility",
    "isoelastic_utility": "isoelastic utility",
    "rawlsian": "the least utility",
}


def comparison_tables(comparison: Mapping[str, Any]) -> list[Table]:
    """The ladder, and what else the economy tells of each row."""
    makers = (ladder_table, _interquartile_table, _figures_table, _deciles_table)
    tables = [make(comparison) for make in makers]
    return [table for table in tables if table.rows]


def ladder_table(comparison: Mapping[str, Any]) -> Table:
    """Scores where an optimum is known, and returns and welfare where none is."""
    rows = [*comparison["planners"], *comparison["ladder"]]
    scored = is_scored(comparison)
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
            Number(row["equality"]),
            Number(row["productivity"]),
            *([] if scored else [Number(row["product"])]),
            *(Number(row["objectives"].get(name, {}).get(measure)) for name in others),
        ]
        for row in rows
    ]
    caption = f"Objective: {objective_name(comparison['welfare'])}."
    if (n_episodes := comparison["n_episodes"]) > 1:
        caption += (
            f" Every planner plays the same {n_episodes:,} episodes; ± is a 95% interval over them."
        )
    if n_seeds := comparison.get("n_seeds"):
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
    if n_steps := comparison.get("adapt_steps"):
        caption += f" The workers first adapted to each planner for {n_steps:,} steps."
        caption += (
            " Scores are against exact best responses."
            if scored
            else " They learned under the run's planner, whom a short adaptation favours: "
            "`econ-env adapt` goes on until they have settled."
        )
    if scored:
        caption += " A score is 0 with no tax and 1 at the optimum."
    if "fixed_weight_utility" in others and comparison["welfare"] == "equality_productivity":
        caption += " Saez's formula maximises utility, so fixed-weight utility is its own ground."
    if comparison.get("unadapted"):
        caption += " The workers are the run's own, and have not adapted to any planner alone"
        caption += "." if scored else ": `econ-env adapt` gives the figures to cite."
    kept = [i for i in range(len(header)) if i == 0 or any(row[i] != "-" for row in cells)]
    header, *cells = ([row[i] for i in kept] for row in (header, *cells))
    return Table(header, cells, len(comparison["planners"]), caption, "ladder")


def _interquartile_table(comparison: Mapping[str, Any]) -> Table:
    measure = "score" if is_scored(comparison) else "mean_return"
    cells = [
        [row["name"], Number(found[0]), *map(Number, found[1])]
        for row in (*comparison["planners"], *comparison["ladder"])
        if (found := row.get(f"interquartile_{measure}"))
    ]
    caption = (
        "The interquartile mean leaves out the best and the worst quarter of the seeds. Its 95% "
        "interval is a bootstrap over the seeds, which is too narrow with fewer than about ten."
    )
    header = ["planner", f"interquartile {measure.removeprefix('mean_')}", "from", "to"]
    return Table(header, cells, len(comparison["planners"]), caption, "interquartile")


def _figures_table(comparison: Mapping[str, Any]) -> Table:
    rows = [row for row in (*comparison["planners"], *comparison["ladder"]) if row.get("figures")]
    names = list(rows[0]["figures"]) if rows else []
    cells = [
        [row["name"], *(figure(name, row["figures"].get(name)) for name in names)] for row in rows
    ]
    caption = (
        rows[0].get("figures_caption", "Means over the periods of all episodes.") if rows else ""
    )
    return Table(["planner", *names], cells, len(comparison["planners"]), caption, "figures")


def _deciles_table(comparison: Mapping[str, Any]) -> Table:
    """Winners and losers, shown only beside a status quo, since a reform changes one."""
    rows = [*comparison["planners"], *comparison["ladder"]]
    if not any(row["name"] == STATUS_QUO for row in rows):
        return Table([], [])
    rows = [row for row in rows if "deciles" in row and row["name"] != "Random"]
    rows = [row for row in rows if any(row["deciles"]["gains"])]
    cells = [
        [
            f"{row['name']}: {side}",
            *(Number(100 * share, digits=0) for share in row["deciles"][side]),
        ]
        for row in rows
        for side in ("winners", "losers")
    ]
    caption = (
        "The percentage of each tenth of the workers whose utility is higher, or lower, than under "
        "the status quo. The tenths run from the lowest incomes under it to the highest."
    )
    header = ["planner", *map(str, range(1, len(cells[0]) if cells else 0))]
    n_ours = sum(row in comparison["planners"] for row in rows)
    return Table(header, cells, 2 * n_ours, caption, "winners")


def figure(name: str, value: float | None) -> Number:
    """A figure whose name ends in % is a percentage, and gets one decimal."""
    return Number(value, digits=1 if name.endswith("%") else None)


def exploitability_line(found: Mapping[str, float]) -> str:
    gap = f", and the planner's gap {found['planner_gap']:.3%}" if "planner_gap" in found else ""
    return f"The workers' regret is {found['workers_regret']:.3%} of mean untaxed income{gap}."


def is_scored(comparison: Mapping[str, Any]) -> bool:
    return comparison["ladder"][0]["score"] is not None


def objective_name(welfare: str) -> str:
    return _OBJECTIVES.get(welfare, welfare)


def _marks(row: Mapping[str, Any]) -> str:
    cap = "" if row.get("tax_cap") is None else f" (cap {row['tax_cap']:.0%})"
    return cap + " (!)" * _beats_the_grid(row)


def _beats_the_grid(row: Mapping[str, Any]) -> bool:
    scores = [row["score"], *(other["score"] for other in row["objectives"].values())]
    return row["name"] != BOUND and any((score or 0) > WELL_ABOVE_THE_GRID for score in scores)


def _main_cells(row: Mapping[str, Any], scored: bool) -> list[str]:
    if scored:
        return [Number(row["score"], row["score_interval"]), Number(row["mean_return"])]
    return [Number(row["mean_return"], row["return_interval"]), Number(row["welfare"])]
