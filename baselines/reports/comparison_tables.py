"""The tables of planners beside the ladder, for the terminal and for the page."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from baselines.reports.measures import has_gain, is_audited, is_scored, measure_of
from baselines.reports.names import with_distinct_names, with_rates_shown
from baselines.reports.reform_tables import (
    PENNILESS,
    gains_table,
    on_levies,
    penniless,
    revenue_table,
    winners_table,
)
from baselines.reports.tables import Number, Table
from econ_env.economics.brackets import bracket_labels
from econ_env.evaluation.ladder import BOUND
from econ_env.evaluation.score import WELL_ABOVE_THE_GRID

_MOST_COLUMNS = 10  # of instruments, beyond which they are the rows
_OBJECTIVES = {
    "equality_productivity": "equality x productivity",
    "inverse_income_utility": "inverse-income utility",
    "fixed_weight_utility": "fixed-weight utility",
    "isoelastic_utility": "isoelastic utility",
    "rawlsian": "the least utility",
}


def comparison_tables(comparison: Mapping[str, Any]) -> list[Table]:
    """The ladder, and what else the economy tells of each row."""
    makers = (
        *(ladder_table, _interquartile_table, revenue_table, _figures_table),
        *(gains_table, winners_table, _rates_table),
    )
    tables = [make(with_distinct_names(comparison)) for make in makers]
    return [table for table in tables if table.rows]


def ladder_table(comparison: Mapping[str, Any]) -> Table:
    """What each planner is ranked by, and its other results. An empty column is left out."""
    rows = [*comparison["planners"], *comparison["ladder"]]
    named = [_ladder_cells(comparison, row) for row in rows]
    header = [name for name in named[0] if any(cells.get(name, "-") != "-" for cells in named)]
    cells = [
        [row["name"] + _marks(row), *(own.get(name, Number(None)) for name in header)]
        for row, own in zip(rows, named, strict=True)
    ]
    notes = *_on_scores(comparison, rows), *on_levies(comparison), *_on_workers(comparison, rows)
    n_ours = len(comparison["planners"])
    return Table(["planner", *header], cells, n_ours, " ".join(notes), "ladder")


def _ladder_cells(comparison: Mapping[str, Any], row: Mapping[str, Any]) -> dict[str, str]:
    """A row's cells, under their headings."""
    scored, cells = is_scored(comparison), dict[str, str]()
    if has_gain(comparison):
        cells[measure_of(comparison).name] = Number(row.get("gain"), row.get("gain_interval"))
    if scored:
        cells["score"] = Number(row["score"], row["score_interval"])
    cells["return"] = Number(row["mean_return"], None if scored else row["return_interval"])
    if not (scored or has_gain(comparison)):
        cells["welfare"] = Number(row["welfare"])
    if comparison["needs_audit"]:
        cells["audited welfare"], cells["largest gain"] = _audit_cells(row)
    cells["workers' regret"] = Number(row.get("workers_regret"))
    cells["welfare before"] = Number(row.get("welfare_before"))
    cells[PENNILESS] = penniless(row)
    cells |= {name: Number(row[name]) for name in ("equality", "productivity")}
    if not scored:
        cells["their product"] = Number(row["product"])
    measure = "score" if scored else "welfare"
    for name, results in row["objectives"].items():
        cells[f"{measure} under {objective_name(name)}"] = Number(results[measure])
    return cells


def _on_scores(comparison: Mapping[str, Any], rows: list[Any]) -> Iterator[str]:
    yield f"Objective: {objective_name(comparison['welfare'])}."
    if has_gain(comparison):
        yield comparison["ladder"][0]["gain_caption"]
    if (n_episodes := comparison["n_episodes"]) > 1:
        yield f"All planners play the same {n_episodes:,} episodes; ± is a 95% interval over them."
    if n_seeds := comparison.get("n_seeds"):
        yield f"Here each row is the mean of {n_seeds} seeds, and ± is over the seeds."
    yield from comparison.get("unfinished", ())
    if any(row.get("tax_cap") is not None for row in rows):
        opened = "highest rate" if "bracket_cutoffs" in comparison else "share of each instrument"
        yield (
            f"A cap is the {opened} that training had opened. The baselines have none, and "
            "`econ-env evaluate --open` lifts it."
        )
    if any(map(_beats_the_grid, rows)):
        yield (
            "(!) marks a score well above the best that was found on the rate grid. Rates between "
            "the grid's can earn that when the grid is coarse: lower rate_step."
        )
    if is_scored(comparison):
        yield "A score is 0 with no tax and 1 at the optimum."
    has_fixed_weights = "fixed_weight_utility" in rows[0]["objectives"]
    if has_fixed_weights and comparison["welfare"] == "equality_productivity":
        yield "Saez's formula maximises utility, so fixed-weight utility is its own ground."


def _on_workers(comparison: Mapping[str, Any], rows: list[Any]) -> Iterator[str]:
    more = "" if is_scored(comparison) else " `econ-env adapt` goes on until they have settled."
    if adapted := [row["adapted"] for row in rows if row.get("adapted")]:
        fewest, most = (f"{end(each['n_steps'] for each in adapted):,.0f}" for end in (min, max))
        span = most if fewest == most else f"{fewest} to {most}"
        yield f"The workers first adapted to each planner for {span} steps."
        if any(each["settled"] < 1 for each in adapted):
            yield "* marks a planner under whom they had not yet settled."
        relieved = [row["name"] for row in rows if row.get("adapted", {}).get("were_relieved")]
        if relieved:
            yield f"They got stuck under {', '.join(relieved)}, so the shipped workers took over."
        if comparison.get("gave_up"):
            yield f"They gave up under {', '.join(comparison['gave_up'])}, which is left out."
        if is_scored(comparison):
            yield "Scores are against exact best responses."
    if comparison.get("unadapted"):
        yield f"The workers have not adapted to any of these planners.{more}"
    if is_audited(comparison):
        yield (
            "In the audit, each worker may also wait and build when that suits it best. The "
            "largest gain is the most utility that one of them won so. Other figures are as played."
        )


def _interquartile_table(comparison: Mapping[str, Any]) -> Table:
    measure = measure_of(comparison)
    cells = [
        [row["name"], Number(found[0]), *map(Number, found[1])]
        for row in (*comparison["planners"], *comparison["ladder"])
        if (found := row.get(f"interquartile_{measure.key}"))
    ]
    caption = (
        "The interquartile mean leaves out the best and the worst quarter of the seeds. Its 95% "
        "interval is a bootstrap over the seeds, which is too narrow with fewer than about ten."
    )
    header = ["planner", f"interquartile {measure.name}", "from", "to"]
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


def _rates_table(comparison: Mapping[str, Any]) -> Table:
    """Tax rates in percent, and other instruments in their own units."""
    instruments, cutoffs = comparison["instruments"], comparison.get("bracket_cutoffs")
    ours = comparison["planners"]
    rivals = [row for kind, row in with_rates_shown(comparison)[::-1] if kind == "ladder"]
    what = "Marginal rates in percent, by income" if cutoffs else "Instruments in their own units"
    caption = f"{what}. Those that change are given as means."
    if any(None in row["rates"] for row in (*ours, *rivals)):
        caption += " A dash is a bracket that nobody reaches."
    cells = []
    for row in (*ours, *rivals):
        if (own := row.get("bracket_cutoffs", cutoffs)) != cutoffs:
            pairs = zip(row["rates"], bracket_labels(own), strict=False)
            listed = ", ".join(f"{_setting(rate)}% on {label}" for rate, label in pairs)
            caption += f" {row['name']} has brackets of its own: {listed}."
        else:
            units = [None] * len(instruments) if cutoffs else instruments
            cells.append([row["name"], *map(_setting, row["rates"], units)])
    header = ["planner", *(each["label"] for each in instruments)]
    if len(instruments) > _MOST_COLUMNS and cells:
        header[0] = "bracket" if cutoffs else "instrument"
        header, *cells = map(list, zip(header, *cells, strict=True))
        return Table(header, cells, 0, caption, "rates")
    return Table(header, cells, len(ours), caption, "rates")


def _setting(value: float | None, instrument: Mapping[str, Any] | None = None) -> Number:
    """To a thousandth of the instrument's size, or else a rate in percent."""
    if instrument is None:
        return Number(value and round(100 * value, 10), digits=1)
    size = max(-instrument["low"], instrument["high"])
    return Number(value, digits=max(0, 3 - math.ceil(math.log10(size))))


def figure(name: str, value: float | None) -> Number:
    """A figure whose name ends in % is a percentage. It gets one decimal, and a gain gets two."""
    if not name.endswith("%"):
        return Number(value)
    return Number(value, digits=2 if name.startswith("gain") else 1)


def exploitability_line(found: Mapping[str, float]) -> str:
    gap = f", and the planner's gap {found['planner_gap']:.3%}" if "planner_gap" in found else ""
    return f"The workers' regret is {found['workers_regret']:.3%} of mean untaxed income{gap}."


def objective_name(welfare: str) -> str:
    return _OBJECTIVES.get(welfare, welfare)


def _marks(row: Mapping[str, Any]) -> str:
    cap = "" if row.get("tax_cap") is None else f" (cap {row['tax_cap']:.0%})"
    is_moving = row.get("adapted", {"settled": True})["settled"] < 1
    return cap + " (!)" * _beats_the_grid(row) + " *" * is_moving


def _beats_the_grid(row: Mapping[str, Any]) -> bool:
    scores = [row["score"], *(other["score"] for other in row["objectives"].values())]
    return row["name"] != BOUND and any((score or 0) > WELL_ABOVE_THE_GRID for score in scores)


def _audit_cells(row: Mapping[str, Any]) -> list[str]:
    if row.get("audited_welfare") is None:
        return ["not audited", Number(None)]
    return [Number(row["audited_welfare"], row["audited_interval"]), Number(row["largest_gain"])]
