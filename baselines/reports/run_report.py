"""The report on one run or many: does the planner beat what economists already know?"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from baselines.reports import run_panels
from baselines.reports.comparison_panels import comparison_panels
from baselines.reports.comparison_tables import comparison_tables, objective_name
from baselines.reports.game_panels import game_panels
from baselines.reports.groups import Group, StoredRun, find_runs, group_seeds, mean_row, split_by
from baselines.reports.page import Section, write_page
from baselines.reports.saving import figures_beside
from baselines.reports.tables import Table
from baselines.reports.verdict import verdict

_OWNERS = {"summary.json": "run"} | {f"{x}.json": x for x in ("study", "adaptation", "suite")}


def write_report(paths: Iterable[Path], out: Path, figures: bool = True) -> list[Section]:
    """Write the report in the folder `out`, and return its sections."""
    return report_on(paths, out / "report.html", figures)[1]


def report_on(
    paths: Iterable[Path], page: Path, figures: bool = True
) -> tuple[Path, list[Section]]:
    """Write a page with one section per economy. Returns where it is, and the sections."""
    runs = find_runs(paths)
    economies = split_by(group_seeds(runs), lambda group: group.runs[0].summary["economy"])
    sections = [
        _section(groups, f"-economy{i}" if len(economies) > 1 else "")
        for i, groups in enumerate(economies.values(), start=1)
    ]
    title = runs[0].path.name if len(runs) == 1 else f"{len(runs)} runs"
    folder, overview = figures_beside(page) if figures else None, sections[0].panels[:2]
    return write_page(page, title, _subtitle(runs), sections, folder, overview), sections


def write_comparison(comparison: dict[str, Any], env_id: str, out: Path) -> Path:
    """Write a run's report for planners that no run trained. Returns where it is."""
    page = page_at(out)
    seeds = comparison.get("seeds", [comparison])
    verdicts = [verdict(comparison, i, seeds) for i in range(len(comparison["planners"]))]
    section = Section("", verdicts, comparison_tables(comparison), comparison_panels(comparison))
    subtitle = f"Planners beside the baselines, judged by {objective_name(comparison['welfare'])}."
    return write_page(page, env_id, subtitle, [section], figures_beside(page))


def page_at(out: Path, runs: Sequence[Path] = ()) -> Path:
    """`out` if it names a page, or else the report in that folder, for a report on these runs."""
    page = out if out.suffix.lower() == ".html" else out / "report.html"
    if page.parent.is_file():
        raise ValueError(f"{page.parent} is a file: a report needs a folder, or a name in .html")
    is_own = [run.resolve() for run in runs] == [page.parent.resolve()]
    for name, owner in _OWNERS.items() if page.name == "report.html" and not is_own else ():
        if (file := page.with_name(name)).is_file() and b'"format_version"' in file.read_bytes():
            raise ValueError(f"{page} is that {owner}'s own report: choose another place for this")
    return page


def _subtitle(runs: Sequence[StoredRun]) -> str:
    if len(runs) > 1:
        return "Runs that differ only in their seed are averaged."
    summary = runs[0].summary
    reason = f" ({summary['stop_reason']})" if summary["stop_reason"] else ""
    return (
        f"{summary['algo']} on {summary['env_id']}, seed {summary['seed']}: {summary['status']} at "
        f"step {summary['timesteps']:,}{reason}. Best: step {summary['best_timesteps']:,}."
    )


def _section(groups: Sequence[Group], suffix: str) -> Section:
    finished = all(run.summary["final"] for group in groups for run in group.runs)
    seeds = "final" if finished else "selection"
    comparison = _merged(groups, seeds)
    numbers = [f"-{i + 1}" if len(groups) > 1 else "" for i in range(len(groups))]
    compared = comparison_panels(comparison)
    rates = [panel for panel in compared if panel.slug in ("rates", "average-rates")]
    others = compared[len(rates) :]
    panels = [
        run_panels.learning(groups, _merged(groups, "selection")),
        *rates,
        *map(run_panels.rate_history, groups, [comparison] * len(groups), numbers),
        *game_panels(groups),
        *others,
    ]
    verdicts = [
        verdict(_merged([group], seeds), 0, [run.summary[seeds] for run in group.runs])
        for group in groups
    ]
    title = f"{groups[0].runs[0].summary['env_id']}, {objective_name(comparison['welfare'])}"
    return Section(
        title if suffix else "",
        [*verdicts, *_warnings(groups)],
        [
            table._replace(slug=table.slug + suffix)
            for table in _tables(groups, comparison, finished)
        ],
        [panel._replace(slug=panel.slug + suffix) for panel in panels],
    )


def _warnings(groups: Sequence[Group]) -> list[str]:
    runs = [run for group in groups for run in group.runs]
    notes = [(run, text) for run in runs for text in run.summary.get("warnings", ())]
    if len(runs) > 1:  # a single run's subtitle says it
        stopped = [run for run in runs if run.summary["status"] != "finished"]
        notes += [(run, f"unfinished at step {run.summary['timesteps']:,}") for run in stopped]
    return [f"{run.path.name}: {text}." for run, text in notes]


def _merged(groups: Sequence[Group], seeds: str) -> dict[str, Any]:
    """One comparison, with a row for each group and each rival's mean over the run seeds."""
    summaries = [run.summary for group in groups for run in group.runs]
    once = {(s["seed"], row["name"]): row for s in summaries for row in s[seeds]["ladder"]}
    rivals = split_by(once.values(), lambda row: row["name"])
    planners = [
        mean_row([run.summary[seeds]["planners"][0] for run in group.runs]) | {"name": group.name}
        for group in groups
    ]
    place = {row["name"]: i for s in summaries for i, row in enumerate(s[seeds]["ladder"])}
    ladder = [mean_row(rivals[name]) for name in sorted(place, key=place.__getitem__)]
    return summaries[0][seeds] | {"planners": planners, "ladder": ladder}


def _tables(groups: Sequence[Group], comparison: dict[str, Any], finished: bool) -> list[Table]:
    table, *others = comparison_tables(comparison)
    caption = table.caption
    if len({run.summary["seed"] for group in groups for run in group.runs}) > 1:
        caption += " Each seed has its own episodes: a row of several seeds has ± over the seeds."
    if not (finished or comparison.get("unadapted")):
        caption += " Provisional: these episodes also chose the best planner, which flatters it."
    return [table._replace(caption=caption), *others]
