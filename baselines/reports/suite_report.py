"""The suite's report: your rows beside ours, by the methods of Agarwal et al. (2021)."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.groups import split_by, spread
from baselines.reports.page import COLORS, Panel, Rows, Section, write_page
from baselines.reports.saving import figures_beside
from baselines.reports.tables import Number, Table
from econ_env.evaluation.intervals import (
    Interval,
    chance_of_beating,
    interquartile_mean,
    mean_interval,
)

ByTask = Mapping[str, Rows]  # one algorithm's scored seeds
_SUBTITLE = "A score is 0 with no tax, and 1 at the task's reference."
_YOURS = " (yours)"
_OUR_COLORS = ("#303030", "#8c510a", "#a0a0a0")


def write_suite_report(yours: Rows, ours: Rows, out: Path, order: Sequence[str]) -> Section:
    """`order` names tasks and algorithms in the order in which tables list them."""
    section, page = suite_section(yours, ours, order), out / "report.html"
    figures = figures_beside(page)
    write_page(page, "The econ-env suite", _SUBTITLE, [section], figures, section.panels[:1])
    return section


def suite_section(yours: Rows, ours: Rows, order: Sequence[str]) -> Section:
    """Our rows appear on your tasks alone, and only if they are of the same version."""
    versions = {row["task_digest"] for row in yours}
    ours = [row for row in ours if row["task_digest"] in versions]
    tasks, theirs = _in_order({row["task"] for row in yours}, order), _by_algorithm(ours, order)
    yours = _named_apart(yours, theirs.keys())
    own = _by_algorithm(yours, [each for name in order for each in (name, name + _YOURS)])
    everyone = own | theirs
    middles = {
        name: interquartile_mean(*(_scores(each[task]) for task in tasks))
        for name, each in everyone.items()
        if each.keys() == set(tasks)
    }
    failed = split_by((row for row in yours if row["error"]), lambda row: row["algorithm"])
    verdicts = [
        *(
            f"{name} has an interquartile mean of {_span(*middles[name])}."
            for name in own
            if name in middles
        ),
        *(_failure(name, rows) for name, rows in failed.items()),
    ]
    tables = [
        _score_table(everyone, tasks, middles, len(own)),
        _chance_table(own, everyone),
        _seed_table(everyone, tasks, yours),
    ]
    panels = [
        _middle_panel(middles, len(own.keys() & middles.keys())),
        *(_curve_panel(task, own, theirs) for task in tasks),
    ]
    return Section("", verdicts, [table for table in tables if table.rows], panels)


def _named_apart(yours: Rows, our_names: Collection[str]) -> Rows:
    """Your rows, with a name of its own for each algorithm that is called as one of ours is."""
    taken = {*our_names, *(row["algorithm"] for row in yours)}
    renamed = {}
    for name in our_names:
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += _YOURS
    return [row | {"algorithm": renamed.get(row["algorithm"], row["algorithm"])} for row in yours]


def _in_order(names: Any, order: Sequence[str]) -> list[str]:
    return [*(name for name in order if name in names), *sorted(set(names) - set(order))]


def _by_algorithm(results: Rows, order: Sequence[str]) -> dict[str, ByTask]:
    found = split_by((row for row in results if not row["error"]), lambda row: row["algorithm"])
    return {
        name: split_by(found[name], lambda row: row["task"]) for name in _in_order(found, order)
    }


def _scores(rows: Rows) -> list[float]:
    return [row["score"] for row in rows]


def _span(value: float, interval: Interval, digits: int = 3) -> str:
    low, high = (Number(end, digits=digits) for end in interval)
    return f"{Number(value, digits=digits)}" + f" ({low} to {high})" * (low != high)


def _failure(name: str, rows: Rows) -> str:
    first = "{task} with seed {seed}: {error}".format_map(rows[0])
    return f"{name} failed {len(rows)} times, and its figures leave those seeds out. On {first}"


def _score_table(
    everyone: Mapping[str, ByTask], tasks: Sequence[str], middles: Mapping[str, Any], n_own: int
) -> Table:
    rows = []
    for name, by_task in everyone.items():
        scores = [_scores(by_task.get(task, [])) for task in tasks]
        means = [Number(float(np.mean(s)) if s else None, mean_interval(s)) for s in scores]
        middle, ends = middles.get(name, (None, (None, None)))
        rows.append([name, *means, *map(Number, (middle, *ends))])
    caption = (
        "Each task has the mean score over seeds, with its 95% interval. The IQM is the mean of "
        "the middle half of all scores, with each task weighted alike. Its 95% interval, from low "
        "to high, resamples the seeds of each task, and is too narrow with fewer than about five."
    )
    return Table(["algorithm", *tasks, "IQM", "low", "high"], rows, n_own, caption, "scores")


def _chance_table(own: Mapping[str, ByTask], everyone: Mapping[str, ByTask]) -> Table:
    rows = []
    for name, mine in own.items():
        for rival, other in everyone.items():
            shared = [task for task in mine if task in other and rival != name]
            if pairs := [(_scores(mine[task]), _scores(other[task])) for task in shared]:
                chance, ends = chance_of_beating(pairs)
                figures = (Number(each, digits=2) for each in (chance, *ends))
                rows.append([name, rival, Number(len(pairs), digits=0), *figures])
    caption = (
        "The chance that a random seed beats one of the rival's, on a random task that both have. "
        "A lead needs a 95% interval, from low to high, that lies above 0.5."
    )
    header = ["algorithm", "rival", "tasks", "chance", "low", "high"]
    return Table(header, rows, 0, caption, "chances")


def _seed_table(everyone: Mapping[str, ByTask], tasks: Sequence[str], yours: Rows) -> Table:
    about = {row["task"]: row for row in yours}
    facts = {"task's version": "task_version", "budget in steps": "budget"}
    rows: list[Any] = [[name, *(about[task][key] for task in tasks)] for name, key in facts.items()]
    for name, by_task in everyone.items():
        rows.append([f"seeds of {name}", *(len(by_task.get(task, ())) for task in tasks)])
        if any(deaths := [sum(row["died"] for row in by_task.get(task, ())) for task in tasks]):
            rows.append([f"dead economies of {name}", *deaths])
    cells = [[name, *(Number(each, digits=0) for each in counts)] for name, *counts in rows]
    caption = "A rule that involves no chance needs only one seed."
    return Table(["", *tasks], cells, 0, caption, "seeds")


def _middle_panel(middles: Mapping[str, Any], n_own: int) -> Panel:
    rows = [
        {"series": name, "value": value, "low": low, "high": high}
        for name, (value, (low, high)) in middles.items()
    ]
    caption = "The interquartile mean over tasks, with its 95% interval."
    return Panel("middles", "Over all tasks", caption, rows, partial(_draw_middles, n_own))


def _draw_middles(n_own: int, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    for i, row in enumerate(rows):
        color = COLORS[i % len(COLORS)] if i < n_own else drawing.GREY
        axes.plot([row["low"], row["high"]], [i, i], color=color, linewidth=6, alpha=0.35)
        axes.plot(row["value"], i, "o", color=color)
    axes.axvline(1, color=drawing.GREY, linewidth=0.7, linestyle="--", zorder=0)
    axes.set_yticks(range(len(rows)), drawing.column(rows, "series"))
    axes.set(xlabel="score", ylim=(len(rows) - 0.5, -0.5))


def _curve_panel(task: str, own: Mapping[str, ByTask], theirs: Mapping[str, ByTask]) -> Panel:
    learners = {
        name: each for name, each in theirs.items() if each.get(task, [{}])[0].get("learns")
    }
    rows = [
        {"kind": kind, "series": name, **point}
        for kind, part in (("yours", own), ("ours", learners))
        for name, by_task in part.items()
        for point in mean_curve(by_task.get(task, []), "return")
    ]
    caption = "The return of the training episodes, with their exploration and under their cap."
    return Panel(
        f"learning-{task}", task, caption + drawing.note_on_bands(rows), rows, _draw_curves
    )


def mean_curve(results: Rows, name: str) -> Rows:
    """A logged figure over the seeds, at the steps of the shortest training."""
    curves = [row["curve"] for row in results if row["curve"]["timesteps"]]
    steps: list[float] = min((each["timesteps"] for each in curves), key=max, default=[])
    values = np.transpose([np.interp(steps, each["timesteps"], each[name]) for each in curves])
    return [{"timesteps": step, **spread(each)} for step, each in zip(steps, values, strict=True)]


def _draw_curves(figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    ours = drawing.curves(axes, drawing.by_series(rows, "ours"), _OUR_COLORS)
    yours = drawing.curves(axes, drawing.by_series(rows, "yours"))
    values = drawing.column(rows, "value")  # the bands of a few seeds would dwarf the curves
    margin = 0.1 * np.ptp(values) or 1
    axes.set(ylabel="return in training", ylim=(min(values) - margin, max(values) + margin))
    drawing.steps_axis(axes)
    drawing.legend(figure, yours | ours)
