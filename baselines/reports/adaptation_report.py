"""The report on planners whom the workers have adapted to."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.comparison_tables import objective_name
from baselines.reports.page import Panel, Rows, Section, write_page
from baselines.reports.tables import Number, Table

Ranking = Mapping[str, Any]
_N_POINTS = 25


def write_adaptation_report(ranking: Ranking, out: Path, title: str) -> Section:
    objective = ranking["objective"]
    panels = [
        _panel(
            ranking,
            objective,
            "Welfare as the workers adapt",
            f"{objective_name(objective)}, per worker",
        ),
        _panel(ranking, "workers_return", "The workers' return", "mean utility gained per episode"),
    ]
    section = Section("", _verdicts(ranking), [_table(ranking)], panels)
    subtitle = f"Each planner is frozen while workers train for {ranking['timesteps']:,} steps."
    write_page(out / "report.html", title, subtitle, [section], out / "figures")
    return section


def _verdicts(ranking: Ranking) -> list[str]:
    objective, (ours, *others) = ranking["objective"], ranking["planners"]
    rival = max((row for row in others if row["chosen"]), key=lambda row: row["after"][objective])
    low, high = rival["lead_interval"] or (0, 0)
    relation = "beats" if low > 0 else "trails" if high < 0 else "cannot be told apart from"
    verdicts = [
        f"After adaptation, {ours['name']} {relation} the strongest baseline, {rival['name']}: "
        f"{Number(ours['after'][objective])} against {Number(rival['after'][objective])}."
    ]
    if moving := [row["name"] for row in ranking["planners"] if not row["is_flat"]]:
        verdicts.append(
            f"The workers' return is not yet flat under {', '.join(moving)}: allow more rounds."
        )
    return verdicts


def _table(ranking: Ranking) -> Table:
    objective = ranking["objective"]
    rows = [
        [
            row["name"] + (" *" if row["chosen"] and row["candidate_for"] else ""),
            Number(row["before"][objective]),
            Number(row["after"][objective], row["interval"]),
            *(Number(row["after"][k]) for k in ("equality", "productivity", "workers_return")),
        ]
        for row in ranking["planners"]
    ]
    caption = (
        f"Objective: {objective_name(objective)}, with the starting workers and with adapted ones. "
        f"All play the same {ranking['n_episodes']:,} fresh episodes; ± is a 95% interval over "
        "them, and leaves out the chance in the workers' training. * is the best of its kind on "
        "other episodes."
    )
    header = ["planner", "before", "after", "equality", "productivity", "workers' return"]
    return Table(header, rows, 1, caption, "adaptation")


def _panel(ranking: Ranking, measure: str, title: str, label: str) -> Panel:
    rows = [
        {"series": row["name"], "timesteps": steps, "value": value}
        for row in ranking["planners"]
        if row["chosen"]
        for steps, value in [(0, row["before"][measure]), *_thinned(row["curve"], measure)]
    ]
    caption = "Means over the workers' training episodes."
    return Panel(measure.replace("_", "-"), title, caption, rows, partial(_draw, label))


def _thinned(curve: Sequence[Mapping[str, float]], measure: str) -> list[Any]:
    points = np.array([(row["timesteps"], row[measure]) for row in curve])
    parts = np.array_split(points, min(_N_POINTS, len(points)))
    return [part.mean(axis=0).tolist() for part in parts]


def _draw(label: str, figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    lines = drawing.curves(axes, drawing.by_series(rows))
    drawing.steps_axis(axes)
    axes.set(xlabel="steps of adaptation", ylabel=label)
    drawing.legend(figure, lines)
