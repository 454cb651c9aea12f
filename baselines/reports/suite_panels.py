"""The figures of a suite's report. Each carries its title, so that it can stand in a paper."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from baselines.reports import drawing
from baselines.reports.page import COLORS, Panel, Rows
from baselines.reports.suite_scores import FEWEST_SEEDS, NO_SEEDS, ByTask, Estimate, footnotes
from baselines.reports.tables import Number
from econ_env.economics.brackets import Floats
from econ_env.evaluation.intervals import mean_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

_BEST_CONSTANT = "best-constant"
_OUR_COLORS = ("#303030", "#8c510a", "#a0a0a0")
_LONGEST_NAME = 28
_DEEPEST = 0.4  # of the height from 0 to 1: the most that scores below 0 take up


def middle_panel(
    middles: Mapping[str, Estimate], own: Mapping[str, ByTask], ours: Mapping[str, ByTask], of: str
) -> Panel:
    """Each algorithm's interquartile mean. `of` names the results in the title."""
    rows = []
    for name, middle in middles.items():
        low, high = middle.interval or (None, None)
        figures = {"value": middle.value, "low": low, "high": high, "marks": middle.marks}
        if middle.value is not None:
            rows.append({"kind": _kind_of(name, own, ours), "series": name, **figures})
    title = f"Over the tasks that rank{of}"
    caption = (
        "The interquartile mean over tasks, with its 95% interval. An arrow stands for a fixed "
        "rule that lies below the axis."
    )
    return Panel("middles", title, caption, rows, partial(_draw_middles, title, _colors(own)))


def curve_panel(task: str, own: Mapping[str, ByTask], ours: Mapping[str, ByTask], of: str) -> Panel:
    """The learning curves on one task. `of` names the results in the title."""
    rows = []
    for name, results in {**own, **ours}.items():
        seeds = results.get(task, NO_SEEDS)
        if name in own or seeds.learns:
            labels = {"kind": "yours" if name in own else "ours", "series": name}
            rows += [labels | point for point in mean_curve(seeds.scored, "score")]
    caption = (
        "The return of the training episodes on the scale of the score, with their exploration and "
        "under their cap."
    )
    if note := drawing.note_on_bands(rows):
        caption += f"{note} They end at the best and the worst seed."
    if rows:
        levels = _levels(task, ours).items()
        rows += [{"kind": "level", "series": name, "value": value} for name, value in levels]
    learners = [name for name in ours if any(seeds.learns for seeds in ours[name].values())]
    colors = _colors(own) | dict(zip(learners, cycle(_OUR_COLORS)))
    slug = "learning-" + re.sub(r"[^\w-]", "_", task)  # a file's name, from anyone's results
    return Panel(slug, task + of, caption, rows, partial(_draw_curves, task + of, colors))


def mean_curve(results: Rows, name: str) -> Rows:
    """A logged figure over the seeds, at the steps of the shortest training."""
    curves = [row["curve"] for row in results if row["curve"].get(name)]
    steps: list[float] = min((each["timesteps"] for each in curves), key=max, default=[])
    values = np.transpose([np.interp(steps, each["timesteps"], each[name]) for each in curves])
    return [{"timesteps": step, **_band(each)} for step, each in zip(steps, values, strict=True)]


def _band(values: Floats) -> dict[str, float | None]:
    """The seeds' mean, and its interval as far as they reach.

    One seed's plunge would otherwise raise the upper end far above anything that was seen.
    """
    interval = mean_interval(values) if len(values) >= FEWEST_SEEDS else None
    low, high = np.clip(interval, values.min(), values.max()).tolist() if interval else (None, None)
    return {"value": float(values.mean()), "low": low, "high": high}


def _colors(own: Mapping[str, ByTask]) -> dict[str, str]:
    """Each of your algorithms has one colour in all figures."""
    return dict(zip(own, cycle(COLORS)))


def _kind_of(name: str, own: Mapping[str, ByTask], ours: Mapping[str, ByTask]) -> str:
    if name in own:
        return "yours"
    is_a_rival = name == _BEST_CONSTANT or any(seeds.learns for seeds in ours[name].values())
    return "ours" if is_a_rival else "rule"


def _levels(task: str, ours: Mapping[str, ByTask]) -> dict[str, float]:
    scores = ours.get(_BEST_CONSTANT, {}).get(task, NO_SEEDS).scores
    return {"reference": 1.0} | ({"best constant": float(np.mean(scores))} if scores else {})


def _draw_middles(title: str, colors: Mapping[str, str], figure: "SubFigure", rows: Rows) -> None:
    axes, (left, right) = figure.subplots(), _telling_range(rows)
    for i, row in enumerate(rows):
        color = colors.get(row["series"], drawing.GREY)
        if row["value"] < left:
            axes.plot(left, i, "<", color=color, clip_on=False)
            continue
        axes.plot(_ends(row), [i, i], color=color, linewidth=6, alpha=0.35, solid_capstyle="butt")
        axes.plot(row["value"], i, "o", color=color, markersize=5)
    axes.axvline(1, color=drawing.GREY, linewidth=0.7, linestyle="--", zorder=0)
    axes.set_yticks(range(len(rows)), [_shortened(row["series"]) for row in rows])
    axes.set(xlabel="interquartile mean of the score", xlim=(left, right))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    figures = axes.secondary_yaxis("right")
    texts = [Number(row["value"], marks=row["marks"]) for row in rows]
    figures.set_ticks(range(len(rows)), [text.replace("-", "\N{MINUS SIGN}") for text in texts])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    notes = footnotes("".join(row["marks"] for row in rows))
    if notes:
        figure.supxlabel("\n".join(notes), fontsize=8)
    figure.suptitle(title, fontweight="bold")


def _telling_range(rows: Rows) -> tuple[float, float]:
    """From the weakest learner or constant to the best of all. It cuts no interval in two."""
    rivals = [row for row in rows if row["kind"] != "rule"] or rows
    lowest = min(_ends(row)[0] for row in rivals)
    highest = max(_ends(row)[1] for row in rows)
    for low, high in sorted(map(_ends, rows), key=lambda ends: -ends[1]):
        if high >= lowest - _margin(lowest, highest):
            lowest = min(lowest, low)
    return lowest - _margin(lowest, highest), highest + _margin(lowest, highest)


def _margin(lowest: float, highest: float) -> float:
    return max(0.08 * (highest - lowest), 0.002)


def _ends(row: Mapping[str, float | None]) -> tuple[float, float]:
    """The lowest and the highest that a row draws."""
    drawn = [value for value in map(row.get, ("value", "low", "high")) if value is not None]
    return min(drawn), max(drawn)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _draw_curves(title: str, colors: Mapping[str, str], figure: "SubFigure", rows: Rows) -> None:
    axes = figure.subplots()
    lines: dict[str, object] = {}
    for kind in ("ours", "yours"):  # so that yours are drawn on top, and are named first
        series = drawing.by_series(rows, kind)
        lines = drawing.curves(axes, series, [colors[name] for name in series]) | lines
    _score_axis(axes, min(_ends(row)[0] for row in rows), max(_ends(row)[1] for row in rows))
    drawing.steps_axis(axes)
    levels = {row["series"]: row["value"] for row in rows if row["kind"] == "level"}
    drawing.label_levels(axes, levels)
    drawing.legend(figure, lines)
    figure.suptitle(title, fontweight="bold")


def _score_axis(axes: "Axes", lowest: float, highest: float) -> None:
    """Show all from `lowest` to `highest`. New workers start far below 0, so that is squeezed."""
    squeeze = max(1.0, -lowest / _DEEPEST)
    margin = 0.05 * (highest - lowest / squeeze if lowest < 0 else highest - lowest) or 0.01
    axes.set_ylabel("score in training")
    if squeeze > 1:
        axes.set_yscale(
            "function",
            functions=(
                lambda score: np.where(score < 0, score / squeeze, score),
                lambda height: np.where(height < 0, height * squeeze, height),
            ),
        )
        deepest = float(f"{0.75 * lowest:.1g}")
        axes.set_yticks([deepest, deepest / 2, *np.linspace(0, np.ceil(highest), 5)])
        axes.axhline(0, color="black", linewidth=0.5, zorder=0)
        axes.set_ylabel("score in training, squeezed below 0")
    axes.set_ylim(lowest - margin * squeeze, highest + margin)
