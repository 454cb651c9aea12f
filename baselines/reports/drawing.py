"""Marks that several panels share."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from baselines.reports.groups import split_by
from baselines.reports.page import COLORS, Rows
from econ_env.core.numbers import written_out

GREY = "#707070"
_LINE_HEIGHT, _LETTER_WIDTH = 0.06, 0.018  # of a small label, as shares of the axes


def by_series(rows: Rows, kind: str | None = None) -> dict[str, Rows]:
    return split_by((r for r in rows if kind in (None, r.get("kind"))), lambda row: row["series"])


def column(rows: Rows, name: str) -> list[Any]:
    return [float("nan") if row.get(name) is None else row[name] for row in rows]


def curves(axes: Any, series: Mapping[str, Rows], colors: Sequence[Any] = COLORS) -> dict[str, Any]:
    """Each series' value over steps, with its interval. Returns the lines for a legend."""
    lines = {}
    for (name, rows), color in zip(series.items(), cycle(colors)):
        steps, marker = column(rows, "timesteps"), "o" if len(rows) == 1 else ""
        (lines[name],) = axes.plot(steps, column(rows, "value"), color=color, marker=marker)
        band(axes, steps, rows, color)
    return lines


def band(axes: Any, xs: Sequence[Any], rows: Rows, color: Any) -> None:
    """The rows' intervals, if they have any."""
    if any(row.get("low") is not None for row in rows):
        low, high = column(rows, "low"), column(rows, "high")
        axes.fill_between(xs, low, high, color=color, alpha=0.2, linewidth=0)


def note_on_bands(rows: Rows) -> str:
    """A sentence for the caption, if the rows have intervals."""
    has_bands = any(row.get("low") is not None for row in rows)
    return " Bands are 95% intervals over seeds." * has_bands


def steps_axis(axes: Any) -> None:
    from matplotlib.ticker import EngFormatter

    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0)
    axes.set_xlabel("training steps (tax periods)")


def percent(share: float, _: Any = None) -> str:
    return f"{written_out(round(100 * share, 9))}%".replace("-", "\N{MINUS SIGN}")


def percent_axis(axes: Any, label: str) -> None:
    axes.yaxis.set_major_formatter(percent)
    axes.set_ylabel(label)


def legend(figure: Any, handles: Mapping[str, Any], n_columns: int = 3) -> None:
    """Below the axes, where it hides nothing. Long names get fewer columns."""
    labels = [name if len(name) <= 50 else name[:49] + "…" for name in handles]
    if labels:
        fitting = max(1, 64 // (max(map(len, labels)) + 6))
        options = {"loc": "outside lower center", "ncols": min(n_columns, fitting)}
        figure.legend(list(handles.values()), labels, **options)


def label_levels(axes: Any, levels: Mapping[str, float]) -> None:
    """Horizontal lines, each with its name on it. Close lines put theirs side by side."""
    for value in levels.values():
        axes.axhline(value, color=GREY, linewidth=0.7, linestyle="--", zorder=0)
    axes.set_xlim(right=1.2 * axes.get_xlim()[1])  # so that most names clear the curves
    axes.set_ylim(axes.get_ylim())  # which ends autoscaling, so that heights are final
    to_shares = axes.transScale + axes.transLimits
    placed: list[tuple[float, float]] = []  # each name's height and left end, as shares of the axes
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.85}
    for name, value in sorted(levels.items(), key=lambda item: -item[1]):
        _, height = to_shares.transform((0, value))
        near = [left for above, left in placed if above - height < _LINE_HEIGHT]
        right = min(near, default=1.0) - 0.01
        place = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
        axes.text(right, value, name, fontsize=8, color="#404040", bbox=box, **place)
        placed.append((height, right - _LETTER_WIDTH * len(name)))
