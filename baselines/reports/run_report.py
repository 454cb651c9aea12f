"""The report on one run or many: does the planner beat what economists already know?"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from baselines.reports import run_panels
from baselines.reports.game_panels import game_panels
from baselines.reports.groups import Group, StoredRun, find_runs, group_seeds, mean_row, split_by
from baselines.reports.ladder_table import is_scored, ladder_table, number, objective_name
from baselines.reports.page import Section, Table, save_picture, write_page
from baselines.reports.world_panels import worker_panels
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.ladder import BEST_FIXED, BOUND, OPTIMUM


def write_report(
    paths: Iterable[Path], out: Path, figures: bool = True, page: str = "report.html"
) -> list[Section]:
    """Write the page in `out`, with one section per economy, and the figures beside it."""
    runs = find_runs(paths)
    economies = split_by(group_seeds(runs), lambda group: group.runs[0].summary["economy"])
    sections = [
        _section(groups, f"-economy{i}" if len(economies) > 1 else "")
        for i, groups in enumerate(economies.values(), start=1)
    ]
    folder = out / ("figures" if page == "report.html" else f"{Path(page).stem}-figures")
    title = runs[0].path.name if len(runs) == 1 else f"{len(runs)} runs"
    write_page(out / page, title, _subtitle(runs), sections, folder if figures else None)
    if figures:
        save_picture(folder / "overview.png", sections[0].panels[:2])
    return sections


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
    standing = _merged(groups, seeds)
    numbers = [f"-{i + 1}" if len(groups) > 1 else "" for i in range(len(groups))]
    panels = [
        run_panels.learning(groups, _merged(groups, "selection")),
        run_panels.rates(standing),
        *(
            run_panels.rate_history(group, standing["bracket_cutoffs"], tag)
            for group, tag in zip(groups, numbers, strict=True)
        ),
        *game_panels(groups),
        run_panels.frontier(standing),
        run_panels.gains(standing),
    ]
    for planner, tag in zip(standing["planners"], numbers, strict=True):
        panels += worker_panels(standing, planner, tag)
    title = f"{groups[0].runs[0].summary['env_id']}, {objective_name(standing['welfare'])}"
    return Section(
        title if suffix else "",
        [*(_verdict(group, seeds) for group in groups), *_warnings(groups)],
        [_table(groups, standing, finished)],
        [panel._replace(slug=panel.slug + suffix) for panel in panels],
    )


def _warnings(groups: Sequence[Group]) -> list[str]:
    runs = [run for group in groups for run in group.runs]
    return [f"{run.path.name}: {text}." for run in runs for text in run.summary.get("warnings", ())]


def _merged(groups: Sequence[Group], seeds: str) -> dict[str, Any]:
    """One standing, with a row for each group and each rival's mean over the run seeds."""
    by_seed = {run.summary["seed"]: run.summary[seeds] for group in groups for run in group.runs}
    rivals = split_by((r for s in by_seed.values() for r in s["ladder"]), lambda row: row["name"])
    planners = [
        mean_row([run.summary[seeds]["planners"][0] for run in group.runs]) | {"name": group.name}
        for group in groups
    ]
    ladder = [mean_row(rows) for rows in rivals.values()]
    return next(iter(by_seed.values())) | {"planners": planners, "ladder": ladder}


def _table(groups: Sequence[Group], standing: dict[str, Any], finished: bool) -> Table:
    table = ladder_table(standing)
    caption = table.caption
    if len({run.summary["seed"] for group in groups for run in group.runs}) > 1:
        caption += " Each seed has its own episodes: a row of several seeds has ± over the seeds."
    if not (finished or standing.get("unadapted")):
        caption += " Provisional: these episodes also chose the best planner, which flatters it."
    return table._replace(caption=caption)


def _verdict(group: Group, seeds: str) -> str:
    """Compare with the strongest rival on the same episodes, by the interval of the difference."""
    standings, own = [run.summary[seeds] for run in group.runs], _merged([group], seeds)
    metric = "score" if is_scored(own) else "mean_return"
    rivals = [row for row in own["ladder"] if row["name"] not in (OPTIMUM, BOUND, BEST_FIXED)]
    ours, rival = own["planners"][0], max(rivals, key=lambda row: row[metric])
    leads = [standing["planners"][0]["leads"][rival["name"]] for standing in standings]
    interval = mean_interval([lead["mean"] for lead in leads]) or leads[0]["interval"]
    low, high = interval or [leads[0]["mean"]] * 2
    relation = "beats" if low > 1e-9 else "trails" if high < -1e-9 else "cannot be told apart from"
    return ("Before adaptation, " if own.get("unadapted") else "") + (
        f"{group.name} {relation} the strongest baseline, {rival['name']}: "
        f"{metric.replace('_', ' ')} {number(ours[metric])} against {number(rival[metric])}."
    )
