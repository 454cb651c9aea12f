"""The report on a tuning study, from the rows of its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baselines.reports import drawing
from baselines.reports.drawing import GREY, by_series, column
from baselines.reports.groups import split_by, spread
from baselines.reports.heat_map import heat_map
from baselines.reports.page import COLORS, Panel, Rows, Section, write_page
from baselines.reports.tables import Table
from curricula import Gate

_N_CURVES, _N_LISTED = 3, 20


def write_study_report(
    out: Path,
    keys: Sequence[str],
    trials: Rows,
    curves: Rows,
    verdict: Mapping[str, Any],
    clock: str | None,
) -> None:
    ranked = _ranked(trials)
    panels = [_map(trials, clock), _curves(ranked, curves), _pairs(verdict)]
    tables = [_trial_table(keys, trials)]
    if failed := [[str(t["number"]), t["error"]] for t in trials if t["error"]]:
        tables.append(Table(["failed trial", "cause"], failed[:_N_LISTED], slug="failures"))
    subtitle = f"{len(trials)} trials, judged by the objective {verdict['objective']!r}."
    section = Section("", [verdict["text"]], tables, panels)
    write_page(out / "report.html", out.resolve().name, subtitle, [section], out / "figures")


def _trial_table(keys: Sequence[str], trials: Rows) -> Table:
    """The best trials, and no annealing wherever it ranks."""
    listed = [t for i, t in enumerate(_ranked(trials)) if i < _N_LISTED or not t["annealing"]]
    keys = ["value", "spread", *keys]
    rows = [[_name(t), *(_cell(t.get(key)) for key in keys)] for t in listed]
    caption = (
        "The spread is the standard deviation over a trial's seeds. The best of many trials is "
        "flattered by luck, so quote the verdict, and not this table."
    )
    return Table(["trial", *keys], rows, 1, caption, "trials")


def _ranked(trials: Rows) -> Rows:
    return sorted((t for t in trials if t["value"] is not None), key=lambda t: -t["value"])


def _name(trial: Mapping[str, Any]) -> str:
    return f"trial {trial['number']}" if trial["annealing"] else "no annealing"


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _map(trials: Rows, clock: str | None) -> Panel:
    """A trial that would have repeated another has that one's value."""
    values = {t["number"]: t["value"] for t in trials}
    ranked = _ranked([t | {"value": values[t.get("same_as", t["number"])]} for t in trials])
    ramps = [t for t in ranked if "warmup" in t and t["slope"] and t.get("kind") != Gate.kind]
    rows = [{key: t[key] for key in ("number", "warmup", "slope", "value")} for t in ramps]
    plain = next((t["value"] for t in ranked if not t["annealing"]), None)
    return heat_map(rows, clock, "the tuning objective", plain)


def _curves(ranked: Rows, curves: Rows) -> Panel:
    shown = [t for t in ranked if t["annealing"]][:_N_CURVES] + [
        t for t in ranked if not t["annealing"]
    ]
    by_trial = split_by(curves, lambda row: row["number"])
    rows = [
        {"series": _name(trial), "timesteps": step, **spread(column(points, "mean_return"))}
        for trial in shown
        for step, points in sorted(
            split_by(by_trial[trial["number"]], lambda r: r["timesteps"]).items()
        )
    ]
    caption = "Evaluation return during training, as a mean over the search's seeds."
    return Panel("best-curves", "The best trials", caption, rows, _draw_curves)


def _draw_curves(figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    series = by_series([row | {"low": None} for row in rows])  # bands of few seeds hide the lines
    colors = ["black" if name == "no annealing" else COLORS[i] for i, name in enumerate(series)]
    lines = drawing.curves(axes, series, colors)
    axes.set_ylabel("mean return per episode")
    drawing.steps_axis(axes)
    drawing.legend(figure, lines, n_columns=4)


def _pairs(verdict: Mapping[str, Any]) -> Panel:
    rows = [
        {"series": str(seed), "arm": arm.replace("_", " "), "value": verdict[arm]["values"][i]}
        for i, seed in enumerate(verdict["seeds"] or [])
        for arm in ("no_annealing", "annealed")
    ]
    caption = "Each line is one fresh seed, trained without annealing and with the best schedule."
    return Panel("verdict", "The verdict's seeds", caption, rows, _draw_pairs)


def _draw_pairs(figure: Any, rows: Rows) -> None:
    axes = figure.subplots()
    for pair in by_series(rows).values():
        axes.plot(column(pair, "arm"), column(pair, "value"), color=GREY, marker="o")
    axes.margins(x=0.3)
    axes.set_ylabel("the tuning objective, as a return per episode")
